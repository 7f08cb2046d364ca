package submit

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// maxSparkJar bounds a jar that is read into memory. spark-core has about 15 MB.
const maxSparkJar = 100 << 20

// yarnJars implements maven.SparkJars with the jars that a YARN job names for its containers.
type yarnJars struct {
	*remoteFiles
	// key is spark.yarn.archive or spark.yarn.jars, and value is its value.
	key, value string
}

const yarnArchiveKey = "spark.yarn.archive"

// newYARNJars returns nil if the job names no jars.
func newYARNJars(remote *remoteFiles) *yarnJars {
	settings := sparkconf.New(remote.target.Conf, remote.target.Host.Vars)
	for _, key := range []string{yarnArchiveKey, "spark.yarn.jars"} {
		if value, ok := settings.Lookup(key); ok {
			return &yarnJars{remote, key, value}
		}
	}
	return nil
}

func (y *yarnJars) String() string { return y.key + "=" + y.value }

func (y *yarnJars) Read(prefix string) ([]byte, error) {
	wanted := func(name string) bool {
		name = path.Base(name)
		return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".jar") && !strings.HasSuffix(name, "-tests.jar")
	}
	missing := fs.ErrNotExist
	for _, name := range sparkconf.SplitList(y.value) {
		u := uri.Resolve(y.target.Host.Dir, name)
		if u.Scheme == "local" {
			missing = errors.New("local: files are only on the cluster's machines")
			continue
		}
		pattern, err := y.locate(u.String())
		if err != nil {
			return nil, err
		}
		matches, err := y.fs.Glob(y.ctx, pattern)
		if err != nil {
			return nil, reasonOf(err)
		}
		for _, match := range matches {
			if y.key == yarnArchiveKey {
				return y.extract(match, wanted)
			}
			if wanted(match.Path.Name()) {
				content, err := y.fs.ReadFile(y.ctx, match.Path, maxSparkJar)
				return content, reasonOf(err)
			}
		}
	}
	return nil, missing
}

// extract returns a file of an archive, whose format YARN too takes from its name.
func (y *yarnJars) extract(archive storage.Info, wanted func(name string) bool) ([]byte, error) {
	format := strings.ToLower(path.Ext(archive.Path.Name()))
	if format == ".zip" || format == ".jar" {
		return extractFromZip(&readAhead{file: remoteFile{y.remoteFiles, archive.Path}, size: archive.Size}, archive.Size, wanted)
	}
	file, err := y.fs.Open(y.ctx, archive.Path)
	if err != nil {
		return nil, reasonOf(err)
	}
	defer file.Close()
	if format == ".tar" {
		return extractFromTar(file, wanted)
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return extractFromTar(unzipped, wanted)
}

func extractFromZip(file io.ReaderAt, size int64, wanted func(name string) bool) ([]byte, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	for _, entry := range archive.File {
		if wanted(entry.Name) {
			content, err := entry.Open()
			if err != nil {
				return nil, err
			}
			defer content.Close()
			return readSparkJar(content)
		}
	}
	return nil, fs.ErrNotExist
}

func extractFromTar(file io.Reader, wanted func(name string) bool) ([]byte, error) {
	for archive := tar.NewReader(file); ; {
		switch entry, err := archive.Next(); {
		case errors.Is(err, io.EOF):
			return nil, fs.ErrNotExist
		case err != nil:
			return nil, err
		case wanted(entry.Name):
			return readSparkJar(archive)
		}
	}
}

func readSparkJar(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxSparkJar+1))
	if len(content) > maxSparkJar {
		err = cmp.Or(err, fmt.Errorf("a jar is larger than %d MB", maxSparkJar>>20))
	}
	return content, err
}

// A readAhead serves the small reads of archive/zip from ranges of 1 MB.
type readAhead struct {
	file         io.ReaderAt
	size, offset int64
	buffer       []byte
}

func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= r.size {
		return 0, io.EOF
	}
	if offset < r.offset || min(offset+int64(len(p)), r.size) > r.offset+int64(len(r.buffer)) {
		buffer := make([]byte, min(int64(max(len(p), 1<<20)), r.size-offset))
		if _, err := r.file.ReadAt(buffer, offset); err != nil {
			return 0, err
		}
		r.offset, r.buffer = offset, buffer
	}
	if n := copy(p, r.buffer[offset-r.offset:]); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}
