package yarn

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/storage"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A resource is a file that the NodeManager fetches into a container's folder.
type resource struct {
	source storage.Path
	// label is the source with its alias, for the log.
	label string
	// link is its name in the container.
	link string
	// An archive is unpacked.
	archive bool
	// driverOnly keeps it from the executors.
	driverOnly bool

	// stored is the file that the NodeManager reads, once that is known.
	stored storage.Info
	// public lets the NodeManager share its copy among users.
	public bool
}

// encode returns a LocalResource.
func (r *resource) encode() wire.Message {
	place := r.stored.Path
	var url wire.Message
	if place.Scheme != "" {
		url = url.Text(1, place.Scheme)
	}
	host, port := place.Authority, int64(-1)
	if name, digits, err := net.SplitHostPort(host); err == nil {
		host = name
		port, _ = strconv.ParseInt(digits, 10, 32) // The file system has connected to it.
	}
	if host != "" {
		url = url.Text(2, host)
	}
	kind, visibility := int64(2), int64(2)
	if r.archive {
		kind = 1
	}
	if r.public {
		visibility = 1
	}
	return wire.Message(nil).Bytes(1, url.Int(3, port).Text(4, place.Path)).
		Int(2, r.stored.Size).Int(3, r.stored.ModTime.UnixMilli()).Int(4, kind).Int(5, visibility)
}

// A manifest lists what a job ships, and notes in the job's settings what the
// driver has to know of that.
type manifest struct {
	*job
	resources []*resource
	// libraries is the resource that stands for the jars of this Spark installation, if any.
	libraries *resource
	// The staging folder is flat, so a name can be shipped only once.
	uris, names map[string]bool
}

func (j *job) list(ctx context.Context) (*manifest, error) {
	m := &manifest{job: j, uris: map[string]bool{}, names: map[string]bool{}}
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
	return m, nil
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
		m.Log.Warn(sparkLogger, "Same path resource %s added multiple times to distributed cache.", u)
	case m.names[r.source.Name()]:
		m.Log.Warn(sparkLogger, "Same name resource %s added multiple times to distributed cache", u)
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
		if source.Scheme != "file" {
			return stockError("Scheme %s not supported in %s", source.Scheme, key)
		}
		m.conf[key] = source.Name() + "-" + uuid.NewString()
		if !m.add(name, resource{link: m.conf[key], driverOnly: key == keyKeytab}) {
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
		m.libraries = &resource{link: libsLink, archive: true}
		m.resources = append(m.resources, m.libraries)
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
	m.conf[keyJars] = strings.Join(local, ",")
	return nil
}

// addMatches keeps what the listing tells, which saves a call for each of some 250 jars.
func (m *manifest) addMatches(ctx context.Context, pattern storage.Path) error {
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
		m.conf["spark.yarn.user.jar"] = m.app.Jar()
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
		m.conf["spark.yarn.secondary.jars"] = strings.Join(links, ",")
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
