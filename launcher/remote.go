package launcher

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/firesteel-spark/firesteel/internal/java/uri"
)

// RemoteFiles reaches the file systems other than file:. An error that does not
// match fs.ErrNotExist leaves the plan Incomplete.
type RemoteFiles interface {
	// Glob returns the qualified URIs of the files, and not the folders, that
	// match a URI with Hadoop's wildcards. If neither match, the error is fs.ErrNotExist.
	Glob(uri string) ([]string, error)
	// Open reads a file. Only its start is needed.
	Open(uri string) (io.ReadCloser, error)
}

// remoteGlob is glob for a name that is a pattern, or that leaves the host to
// Hadoop's configuration. Other names are left to the client that reads them.
func (d *draft) remoteGlob(u uri.URI, wild bool) []string {
	asGiven := []string{u.String()}
	switch {
	case !wild && u.Authority != "":
		return asGiven
	case d.remote == nil || d.Incomplete != "":
		// The YARN client completes a name from the Hadoop configuration itself.
		if wild || d.Manager != YARN {
			d.needs("Spark has to look up %s", u)
		}
		return asGiven
	}
	matches, err := d.remote.Glob(u.String())
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && !wild:
		return asGiven
	case err != nil && !missing:
		d.needs("Spark has to look up %s: %v", u, err)
		return asGiven
	}
	return matches
}

// remoteManifest returns nil, and no error, if that is left to Spark.
func (d *draft) remoteManifest(jar uri.URI) (map[string]string, error) {
	const reason = "without --class, Spark has to read the main class from %s"
	if d.remote == nil || d.Incomplete != "" {
		d.needs(reason, jar)
		return nil, nil
	}
	file, err := d.remote.Open(jar.String())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("File does not exist: %s", jar.Path())
	} else if err == nil {
		defer file.Close()
		source := &watchedReader{Reader: file}
		manifest, invalid := parseManifest(source)
		if err = source.failure; err == nil {
			return manifest, invalid
		}
	}
	d.needs(reason+": %v", jar, err)
	return nil, nil
}

// watchedReader tells a read that failed from content that is wrong.
type watchedReader struct {
	io.Reader
	failure error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		r.failure = err
	}
	return n, err
}
