package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/storage"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A manifest lists what a job ships.
type manifest struct {
	*job
	resources []*resource
	// driverConf is the job's settings with what the driver has to know of its files.
	driverConf map[string]string
	warnings   warnings
	// reachable tells which files may be looked at. complete is false if that left one out.
	reachable func(storage.Path) bool
	complete  bool
	// The staging folder is flat, so a name can be shipped only once.
	uris, names map[string]bool
}

// listFiles makes the manifest, and checks that the reachable files exist. An
// incomplete one has to be made anew, since a pattern's matches can clash with
// the files that follow it.
func (j *job) listFiles(ctx context.Context, reachable func(storage.Path) bool) (*manifest, error) {
	m := &manifest{job: j, driverConf: maps.Clone(j.conf), reachable: reachable, complete: true, uris: map[string]bool{}, names: map[string]bool{}}
	if err := m.addPrivateFiles(); err != nil {
		return nil, err
	}
	if err := m.addSpark(ctx); err != nil {
		return nil, err
	}
	m.addJars()
	for _, key := range []string{keyDistFiles, keyDistArchives} {
		for _, name := range j.settings.List(key) {
			if !m.add(name, resource{archive: key == keyDistArchives}) {
				return nil, stockError("Attempt to add (%s) multiple times to the distributed cache.", name)
			}
		}
	}
	m.addPython()
	return m, m.statSources(ctx)
}

func (m *manifest) statSources(ctx context.Context) error {
	var unseen []*resource
	for _, r := range m.resources {
		switch {
		case r.libraries || r.stored.Path == r.source:
		case m.reachable(r.source):
			unseen = append(unseen, r)
		default:
			m.complete = false
		}
	}
	return forEach(ctx, unseen, func(ctx context.Context, r *resource) (err error) {
		if r.stored, err = m.files.Stat(ctx, r.source); errors.Is(err, fs.ErrNotExist) {
			return stockError("File %s does not exist", r.source)
		}
		return err
	})
}

// linkName is a file's alias, or else its own name.
func (j *job) linkName(name string) string {
	return cmp.Or(uri.Resolve(j.Host.Dir, name).Fragment(), j.locate(name).Name())
}

// add lists a file, unless the nodes have it. It returns false for a duplicate.
func (m *manifest) add(name string, r resource) bool {
	if name = sparkconf.Trim(name); isLocal(name) {
		return true
	}
	resolved := uri.Resolve(m.Host.Dir, name)
	r.source, r.link = m.locate(name), cmp.Or(r.link, m.linkName(name))
	if r.label = r.source.String(); resolved.HasFragment() {
		r.label += "#" + resolved.Fragment()
	}
	switch u := resolved.String(); {
	case m.uris[u]:
		m.warnings.add(sparkLogger, "Same path resource %s added multiple times to distributed cache.", u)
	case m.names[r.source.Name()]:
		m.warnings.add(sparkLogger, "Same name resource %s added multiple times to distributed cache", u)
	default:
		m.uris[u], m.names[r.source.Name()] = true, true
		m.resources = append(m.resources, &r)
		return true
	}
	return false
}

// addPrivateFiles lists the keytab and the Ivy settings. Their links are made
// unique, so as not to hide a file of the user's.
func (m *manifest) addPrivateFiles() error {
	for _, key := range []string{keyKeytab, "spark.jars.ivySettings"} {
		name, ok := m.settings.Lookup(key)
		if !ok {
			continue
		}
		source := m.locate(name)
		if !onThisMachine(source) {
			return stockError("Scheme %s not supported in %s", source.Scheme, key)
		}
		m.driverConf[key] = source.Name() + "-" + uuid.NewString()
		if !m.add(name, resource{link: m.driverConf[key], driverOnly: key == keyKeytab}) {
			return fmt.Errorf("%s has the same file name as the keytab", key)
		}
	}
	return nil
}

func (m *manifest) addSpark(ctx context.Context) error {
	if archive, ok := m.settings.Lookup(keyArchive); ok {
		if isLocal(archive) {
			return stockError("%s cannot be a local URI.", keyArchive)
		}
		m.add(archive, resource{link: libsLink, archive: true})
		return nil
	}
	if _, ok := m.settings.Lookup(keyJars); !ok {
		m.resources = append(m.resources, &resource{link: libsLink, archive: true, libraries: true})
		return nil
	}
	var local []string
	for _, pattern := range m.settings.List(keyJars) {
		if isLocal(pattern) {
			local = append(local, pattern)
		} else if err := m.addMatches(ctx, m.locate(pattern)); err != nil {
			return err
		}
	}
	m.driverConf[keyJars] = strings.Join(local, ",")
	return nil
}

// addMatches keeps what the listing tells, which saves a call for each of some 250 jars.
func (m *manifest) addMatches(ctx context.Context, pattern storage.Path) error {
	if !m.reachable(pattern) {
		m.complete = false
		return nil
	}
	matches, err := m.files.Glob(ctx, pattern)
	if err != nil {
		return fmt.Errorf("%s: %w", keyJars, err)
	}
	if len(matches) == 0 && !strings.ContainsAny(pattern.Path, "*?[{") {
		return stockError("Path %s does not exist", pattern)
	}
	for _, match := range matches {
		if !match.Mode.IsDir() {
			m.add(asURI(match.Path).String(), resource{link: libsLink + "/" + match.Path.Name(), stored: match})
		}
	}
	return nil
}

func asURI(p storage.Path) uri.URI { return uri.New(p.Scheme, p.Authority, p.Path, false) }

func (m *manifest) addJars() {
	if isLocal(m.app.Jar()) {
		m.driverConf["spark.yarn.user.jar"] = m.app.Jar()
	} else if m.app.Jar() != "" {
		m.add(m.app.Jar(), resource{link: appJarLink})
	}
	var links []string
	for _, jar := range m.settings.List(keyDistJars) {
		if isLocal(jar) {
			links = append(links, jar)
		} else if m.add(jar, resource{}) {
			links = append(links, m.linkName(jar))
		}
	}
	if len(links) > 0 {
		m.driverConf["spark.yarn.secondary.jars"] = strings.Join(links, ",")
	}
}

func (m *manifest) addPython() {
	if m.app.Language == launcher.Python {
		m.add(m.app.Resource, resource{driverOnly: true})
	}
	for _, archive := range m.pySpark {
		m.add(archive, resource{})
	}
	for _, file := range m.settings.List(keyPyFiles) {
		var r resource
		if isModule(file) {
			r.link = pythonLink + "/" + m.linkName(file)
		}
		m.add(file, r)
	}
}

// writeCacheList writes the properties from which the ApplicationMaster learns
// what to give the executors.
func (m *manifest) writeCacheList(w io.Writer, confArchive storage.Path) error {
	var names, sizes, times, visibilities, types []string
	for _, r := range m.resources {
		if r.driverOnly {
			continue
		}
		visibility, kind := "PRIVATE", "FILE"
		if r.public {
			visibility = "PUBLIC"
		}
		if r.archive {
			kind = "ARCHIVE"
		}
		names = append(names, asURI(r.stored.Path).WithFragment(r.link).String())
		sizes = append(sizes, strconv.FormatInt(r.stored.Size, 10))
		times = append(times, strconv.FormatInt(r.stored.ModTime.UnixMilli(), 10))
		visibilities, types = append(visibilities, visibility), append(types, kind)
	}
	const prefix = "spark.yarn.cache."
	return writeProperties(w, map[string]string{
		prefix + "filenames":    strings.Join(names, ","),
		prefix + "sizes":        strings.Join(sizes, ","),
		prefix + "timestamps":   strings.Join(times, ","),
		prefix + "visibilities": strings.Join(visibilities, ","),
		prefix + "types":        strings.Join(types, ","),
		prefix + "confArchive":  confArchive.String(),
	})
}
