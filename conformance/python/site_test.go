// Package python tests --requirements with the real pip and uv, against an index on loopback.
package python

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A site is a user's machine and the index that it is set up for.
type site struct {
	*lab.Index
	t          *testing.T
	vars       env.Vars
	dir, cache string
}

func newSite(t *testing.T, installer string, intercept func(http.ResponseWriter, *http.Request) bool) *site {
	s := &site{Index: lab.StartIndex(t, intercept), t: t, vars: lab.Vars(t, lab.Spark(t, lab.Newest())), dir: t.TempDir()}
	// Names with spaces must stay whole on their way to the installer.
	s.cache = filepath.Join(t.TempDir(), "my cache")
	s.Configure(s.vars)
	python, _, _ := strings.Cut(s.vars["PATH"], ":")
	bin := t.TempDir()
	lab.Must(t, os.Symlink(python+"/python3", bin+"/python3"))
	if installer == "uv" {
		bin += ":" + lab.UV(t)
	}
	s.vars["PATH"], s.vars["FIRESTEEL_CACHE_DIR"] = bin+":/usr/bin:/bin", s.cache
	s.write("job.py", "")
	return s
}

// eachInstaller runs a test with each, on a site of its own.
func eachInstaller(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for _, installer := range []string{"pip", "uv"} {
		t.Run(installer, func(t *testing.T) { test(t, newSite(t, installer, nil)) })
	}
}

func (s *site) write(name, content string) string {
	return lab.WriteFile(s.t, filepath.Join(s.dir, name), content)
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := lab.Command(s.vars, filepath.Join(lab.Bin(s.t), "spark-submit"), args...)
	cmd.Dir = s.dir
	return cmd
}

// dryRun installs the packages for a job on a standalone cluster, whose driver would run here.
func (s *site) dryRun(file string, flags ...string) *exec.Cmd {
	return s.command(slices.Concat([]string{"--dry-run", "--json", "--master", "spark://127.0.0.1:1", "--requirements", file}, flags, []string{"job.py"})...)
}

// onCluster are the flags for a driver that runs elsewhere.
func onCluster(settings ...string) []string {
	flags := []string{"--deploy-mode", "cluster", "--conf", "spark.firesteel.upload.path=uploads"}
	for _, setting := range settings {
		flags = append(flags, "--conf", "spark.firesteel."+setting)
	}
	return flags
}

// An outcome is what a dry run installed.
type outcome struct {
	// zip is what the executors get, and dir the same as a folder.
	zip, dir string
	built    bool
}

func (s *site) install(file string, flags ...string) outcome {
	s.t.Helper()
	return s.outcomeOf(lab.Run(s.t, s.dryRun(file, flags...)))
}

func (s *site) outcomeOf(result lab.Result) outcome {
	s.t.Helper()
	lab.Expect(s.t, result, 0)
	s.expectNoPassword("the output", result.Stdout+result.Stderr)
	var plan struct{ Conf map[string]string }
	lab.Must(s.t, json.Unmarshal([]byte(result.Stdout), &plan))
	name, _, _ := strings.Cut(plan.Conf["spark.executorEnv.PYTHONPATH"], ".zip")
	dir := filepath.Join(s.cache, "python", "bundles", name)
	return outcome{dir + ".zip", dir, strings.Contains(result.Stderr, "Installing the packages of ")}
}

func (s *site) expectFailure(cmd *exec.Cmd, texts ...string) {
	s.t.Helper()
	result := lab.Run(s.t, cmd)
	lab.Expect(s.t, result, 1, texts...)
	s.expectNoPassword("the output", result.Stdout+result.Stderr)
}

func (s *site) expectNoPassword(where, text string) {
	s.t.Helper()
	if strings.Contains(text, lab.IndexPassword) {
		s.t.Errorf("the index's password is in %s:\n%.2000s", where, text)
	}
}

// expectPackages checks what was installed, as NAME-VERSION.
func (s *site) expectPackages(o outcome, want ...string) {
	s.t.Helper()
	got, err := fs.Glob(os.DirFS(o.dir+"/site-packages"), "*.dist-info")
	lab.Must(s.t, err)
	if text := strings.ReplaceAll(strings.Join(got, " "), ".dist-info", ""); text != strings.Join(want, " ") {
		s.t.Errorf("installed %q, want %q", text, want)
	}
}

// python starts an interpreter in a new directory, as an executor does, with one entry on its path.
func (s *site) python(interpreter, entry, code string) *exec.Cmd {
	vars := maps.Clone(s.vars)
	vars["PYTHONPATH"] = entry
	cmd := lab.Command(vars, interpreter, "-c", code)
	cmd.Dir = s.t.TempDir()
	return cmd
}

// untar returns all that a .tar.gz holds.
func untar(t *testing.T, compressed io.Reader) string {
	plain, err := gzip.NewReader(compressed)
	lab.Must(t, err)
	var all strings.Builder
	for archive := tar.NewReader(plain); ; {
		_, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return all.String()
		}
		lab.Must(t, err)
		_, err = io.Copy(&all, archive)
		lab.Must(t, err)
	}
}
