package maven

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/release"
)

// A memo is the saved answer to a request of fixed versions. Like Ivy's cache,
// it holds whichever repositories are named the next time.
type memo struct{ path, jarsDir string }

type answer struct {
	Jars []savedJar
	// Facts are what the POMs asked of the system, and Digest is what they heard.
	Facts  []string
	Digest string
}

type savedJar struct {
	Name string
	Size int64
}

func memoOf(s *store, request Request, version string) memo {
	key := fmt.Appendf(nil, "%q %q %t", request.Packages, request.Exclusions, release.IvyKeepsPlainJar.In(version))
	return memo{filepath.Join(s.cacheDir, "answers-1", fmt.Sprintf("%x.json", sha256.Sum256(key))), s.jarsDir}
}

func (m memo) recall(system *system) ([]string, bool) {
	var a answer
	content, err := os.ReadFile(m.path)
	if err != nil || json.Unmarshal(content, &a) != nil || system.digest(a.Facts) != a.Digest {
		return nil, false
	}
	var paths []string
	for _, jar := range a.Jars {
		path := filepath.Join(m.jarsDir, jar.Name)
		if sizeOf(path) != jar.Size {
			return nil, false
		}
		paths = append(paths, path)
	}
	return paths, true
}

func (m memo) save(paths []string, system *system, facts map[string]bool) {
	a := answer{Facts: slices.Sorted(maps.Keys(facts))}
	a.Digest = system.digest(a.Facts)
	for _, path := range paths {
		a.Jars = append(a.Jars, savedJar{filepath.Base(path), sizeOf(path)})
	}
	if content, err := json.Marshal(a); err == nil {
		keep(m.path, content)
	}
}
