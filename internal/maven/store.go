package maven

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A store gets files from the cache, or else from the first place that has
// them. It reads Ivy's own cache and never writes to it. It is safe for
// concurrent use.
type store struct {
	home, cacheDir, jarsDir string
	places                  func() ([]place, error)
	web                     *web
	log                     *sparklog.Logger

	poms     flights[id, *element]
	listings flights[module, listing]
	// origins holds the place that each POM came from.
	origins sync.Map
	// doubtful is set if a file was taken to be absent while a place was failing.
	doubtful atomic.Bool
}

func newStore(host *env.Host, request Request, system *system, log *sparklog.Logger) *store {
	userHome := system.properties["user.home"]
	home := ivyHome(host, request, userHome)
	s := &store{home: home, cacheDir: filepath.Join(home, "cache", ".firesteel"), jarsDir: filepath.Join(home, "jars"), log: log}
	s.web = newWeb(system)
	s.places = sync.OnceValues(func() ([]place, error) { return listPlaces(host, userHome, request.Repositories, s.web) })
	return s
}

func (s *store) close() { s.web.client.CloseIdleConnections() }

// flights runs each key's work once, however many ask for it.
type flights[K comparable, V any] struct{ calls sync.Map }

func (f *flights[K, V]) do(key K, work func() (V, error)) (V, error) {
	call, _ := f.calls.LoadOrStore(key, sync.OnceValues(work))
	return call.(func() (V, error))()
}

func (s *store) cached(path string) string { return filepath.Join(s.cacheDir, "files", path) }

func (s *store) inIvyCache(m module, name string) string {
	return filepath.Join(s.home, "cache", m.group, m.artifact, name)
}

// checkIvyLocal refuses what `sbt publishLocal` has put in Ivy's own layout.
func (s *store) checkIvyLocal(m module, version string) error {
	dir := filepath.Join(s.home, "local", m.group, m.artifact, version)
	if _, err := os.Stat(dir); err == nil {
		return unsupported("%s is in Ivy's local repository", dir)
	}
	return nil
}

// pom returns the project element of a POM.
func (s *store) pom(ctx context.Context, i id) (*element, error) {
	if i.version == "" {
		return nil, errors.New("no POM gives it a version")
	}
	if err := checkNames(i.group, i.artifact, i.version); err != nil {
		return nil, err
	}
	if isSnapshot(i.version) {
		return nil, unsupported("%s is a snapshot", i)
	}
	return s.poms.do(i, func() (*element, error) {
		if err := s.checkIvyLocal(i.module, i.version); err != nil {
			return nil, err
		}
		if project := readPOM(s.cached(i.file(".pom"))); project != nil {
			return project, nil
		}
		if project := readPOM(s.inIvyCache(i.module, "ivy-"+i.version+".xml.original")); project != nil {
			return project, nil
		}
		return s.fetchPOM(ctx, i)
	})
}

// readPOM returns nil for a cache entry that is absent or damaged.
func readPOM(path string) *element {
	document, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	project, _ := parsePOM(document)
	return project
}

func parsePOM(document []byte) (*element, error) {
	project, err := parseXML(document)
	if err == nil && project.name != "project" && project.name != "model" {
		return nil, fmt.Errorf("not a POM: it starts with <%s>", project.name)
	}
	return project, err
}

func (s *store) fetchPOM(ctx context.Context, i id) (*element, error) {
	places, err := s.places()
	if err != nil {
		return nil, err
	}
	path, failure := i.file(".pom"), &missing{what: "not found"}
	for _, p := range places {
		var project *element
		err := fetchDocument(ctx, p, path, true, func(document []byte) (err error) {
			if project, err = parsePOM(document); err != nil {
				// Java's parser knows more encodings, and entities that a POM declares.
				return unsupported("%s: %v", p.address(path), err)
			}
			keep(s.cached(path), document)
			return nil
		})
		if err == nil {
			s.origins.Store(i, p)
			return project, nil
		}
		failure.attempts = append(failure.attempts, attempt{p.address(path), err})
	}
	return nil, failure
}

// A listing is the versions of a module in all places, oldest first.
type listing struct {
	versions []string
	attempts []attempt
}

// newest returns the newest version in a range. It always asks every place.
func (s *store) newest(ctx context.Context, wanted id) (id, error) {
	if err := checkNames(wanted.group, wanted.artifact); err != nil {
		return id{}, err
	}
	if err := s.checkIvyLocal(wanted.module, ""); err != nil {
		return id{}, err
	}
	found, err := s.listings.do(wanted.module, func() (listing, error) { return s.list(ctx, wanted.module) })
	if err != nil {
		return id{}, err
	}
	for _, version := range slices.Backward(found.versions) {
		if !fits(wanted.version, version) {
			continue
		}
		// A listing may name a version that has been withdrawn, but a place that
		// is failing must not lead to an older one.
		i := id{wanted.module, version}
		if _, err := s.pom(ctx, i); !absentEverywhere(err) {
			return i, nil
		}
	}
	if len(found.versions) == 0 && !slices.ContainsFunc(found.attempts, failed) {
		// Ivy goes on to read the server's HTML index.
		return id{}, unsupported("no maven-metadata.xml lists the versions of %s", wanted)
	}
	return id{}, &missing{"not found", found.attempts}
}

func failed(a attempt) bool { return !errors.Is(a.err, errAbsent) }

func absentEverywhere(err error) bool {
	var m *missing
	return errors.As(err, &m) && !slices.ContainsFunc(m.attempts, failed)
}

func (s *store) list(ctx context.Context, m module) (listing, error) {
	places, err := s.places()
	var all listing
	for _, p := range places {
		versions, err := listVersions(ctx, p, m)
		if err == nil {
			err = fmt.Errorf("%w among %s", errAbsent, strings.Join(versions[max(0, len(versions)-5):], ", "))
		}
		all.versions = append(all.versions, versions...)
		all.attempts = append(all.attempts, attempt{p.address(m.dir() + "/" + metadataFile), err})
	}
	slices.SortStableFunc(all.versions, compareVersions)
	return all, err
}
