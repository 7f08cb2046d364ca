package maven

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/release"
)

// A savedResult is the answer to a request of fixed versions. Like Ivy's cache,
// it holds whichever repositories are named the next time.
type savedResult struct{ path, jarsDir string }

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

func savedResultOf(s *store, request Request, version string) savedResult {
	key := fmt.Appendf(nil, "%q %q %t", request.Packages, request.Exclusions, release.IvyKeepsPlainJar.In(version))
	return savedResult{filepath.Join(s.cacheDir, "answers-1", fmt.Sprintf("%x.json", sha256.Sum256(key))), s.jarsDir}
}

func (r savedResult) load(system *system) ([]string, bool) {
	var a answer
	content, err := os.ReadFile(r.path)
	if err != nil || json.Unmarshal(content, &a) != nil || system.digest(a.Facts) != a.Digest {
		return nil, false
	}
	var paths []string
	for _, jar := range a.Jars {
		path := filepath.Join(r.jarsDir, jar.Name)
		if sizeOf(path) != jar.Size {
			return nil, false
		}
		paths = append(paths, path)
	}
	return paths, true
}

func (r savedResult) save(paths []string, system *system, facts *sync.Map) {
	var a answer
	for name := range facts.Range {
		a.Facts = append(a.Facts, name.(string))
	}
	a.Digest = system.digest(a.Facts)
	for _, path := range paths {
		a.Jars = append(a.Jars, savedJar{filepath.Base(path), sizeOf(path)})
	}
	if content, err := json.Marshal(a); err == nil {
		keep(r.path, content)
	}
}
