package lab

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
)

// IndexPassword is what an Index asks for.
const IndexPassword = "s3cr3t-of-the-index"

const numpy = "numpy==2.2.6"

// An Index is a Python package index on loopback, which asks for a password.
type Index struct {
	*RepositoryServer
	// Address is its URL, with the login.
	Address string

	t   testing.TB
	dir string
}

// StartIndex serves an empty index. If intercept is not nil it sees each request
// that has the login, and returns true if it has answered.
func StartIndex(t testing.TB, intercept func(http.ResponseWriter, *http.Request) bool) *Index {
	t.Helper()
	x, ask := &Index{t: t, dir: t.TempDir()}, AskPassword("index", "ann", IndexPassword)
	x.RepositoryServer = ServeRepository(t, x.dir, func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Cache-Control", "no-store")
		return ask(w, r) || intercept != nil && intercept(w, r)
	})
	x.Address = strings.Replace(x.URL, "://", "://ann:"+IndexPassword+"@", 1) + "/"
	return x
}

// Configure makes this the only index of pip, and through pip's settings of uv.
func (x *Index) Configure(vars env.Vars) {
	vars["PIP_CONFIG_FILE"], vars["PIP_INDEX_URL"] = os.DevNull, x.Address
	// Should uv ever miss that setting, its default index is out of reach.
	vars["HTTPS_PROXY"], vars["NO_PROXY"] = "http://127.0.0.1:1", "127.0.0.1"
}

// A Wheel is a made-up package.
type Wheel struct {
	Name, Version string
	// Tag is py3-none-any by default.
	Tag      string
	Requires []string
	// Files has the content by path. By default there is a module with the package's name and a VERSION.
	Files map[string]string
}

// Write builds the wheel in a folder, and returns its path and its SHA-256.
func (w Wheel) Write(t testing.TB, dir string) (path, sum string) {
	t.Helper()
	if w.Tag == "" {
		w.Tag = "py3-none-any"
	}
	files, info := maps.Clone(w.Files), w.Name+"-"+w.Version+".dist-info/"
	if files == nil {
		files = map[string]string{w.Name + "/__init__.py": fmt.Sprintf("VERSION = %q\n", w.Version)}
	}
	files[info+"METADATA"] = fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", w.Name, w.Version)
	for _, requirement := range w.Requires {
		files[info+"METADATA"] += "Requires-Dist: " + requirement + "\n"
	}
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + w.Tag + "\n"
	files[info+"RECORD"] = ""
	files[info+"RECORD"] = strings.Join(slices.Sorted(maps.Keys(files)), ",,\n") + ",,\n"
	content := Zip(t, files)
	return WriteFile(t, filepath.Join(dir, w.Name+"-"+w.Version+"-"+w.Tag+".whl"), content), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
}

// Zip returns an archive of files, whose content is given by path.
func Zip(t testing.TB, files map[string]string) string {
	t.Helper()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(entry, files[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

// Folder is where the index keeps the files of a package.
func (x *Index) Folder(name string) string { return filepath.Join(x.dir, name) }

// Add publishes a wheel, and returns its SHA-256.
func (x *Index) Add(w Wheel) string {
	_, sum := w.Write(x.t, x.Folder(w.Name))
	return sum
}

// AddReal publishes the wheel of a real package, given as NAME==VERSION.
func (x *Index) AddReal(requirement string) {
	x.t.Helper()
	python := Need(x.t, "python3", "install Python 3.11 with pip")
	dir := Tool(x.t, "wheel-"+strings.Replace(requirement, "==", "-", 1), func(dir string) error {
		return Exec(python, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:", "--dest", dir, requirement)
	})
	name, _, _ := strings.Cut(requirement, "==")
	if err := os.Symlink(dir, x.Folder(name)); err != nil {
		x.t.Fatal(err)
	}
}

// UV returns a folder that holds the program uv.
func UV(t testing.TB) string {
	t.Helper()
	const version = "0.13.15"
	python := Need(t, "python3", "install Python 3.11 with pip")
	return filepath.Join(Tool(t, "uv-"+version, func(dir string) error {
		return Exec(python, "-m", "pip", "install", "--quiet", "--target", dir, "uv=="+version)
	}), "bin")
}

// BarePython returns an interpreter that has no packages, not even pip.
func BarePython(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := Exec(Need(t, "python3", "install Python 3.11 with pip"), "-m", "venv", "--without-pip", dir); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "bin", "python3")
}

// A NumPyJob is a script whose driver and UDF import numpy, under an interpreter that lacks it.
type NumPyJob struct {
	Script, Requirements, Python string
	*Index
	// Cache is FIRESTEEL_CACHE_DIR.
	Cache string
}

// NewNumPyJob starts the job's index.
func NewNumPyJob(t testing.TB) *NumPyJob {
	t.Helper()
	j := &NumPyJob{
		Script: filepath.Join(Root(), "internal", "lab", "testdata", "numpy_job.py"), Python: BarePython(t), Index: StartIndex(t, nil),
		Requirements: WriteFile(t, filepath.Join(t.TempDir(), "requirements.txt"), "pyspark\n"+numpy+"\n"), Cache: t.TempDir(),
	}
	j.AddReal(numpy)
	return j
}

// Configure returns a copy of vars in which a client finds the job's index, cache and interpreter, and uv.
func (j *NumPyJob) Configure(t testing.TB, vars env.Vars) env.Vars {
	t.Helper()
	vars = maps.Clone(vars)
	j.Index.Configure(vars)
	vars["FIRESTEEL_CACHE_DIR"], vars["PYSPARK_PYTHON"], vars["PATH"] = j.Cache, j.Python, UV(t)+":"+vars["PATH"]
	return vars
}

// Expect checks the driver's output. Since all is on one machine, it also checks
// that only the named parts, "driver" or "executor", read the client's cache.
func (j *NumPyJob) Expect(t testing.TB, output string, fromCache ...string) {
	t.Helper()
	var err error
	for _, part := range []string{"driver", "executor"} {
		_, rest, found := strings.Cut(output, part+" computed 27 with ")
		if path, _, _ := strings.Cut(rest, "\n"); !found || strings.HasPrefix(path, j.Cache) != slices.Contains(fromCache, part) {
			err = errors.Join(err, fmt.Errorf("the %s took numpy from %q", part, path))
		}
	}
	if err != nil || strings.Contains(output, IndexPassword) {
		t.Errorf("%v\n%s", err, output)
	}
}
