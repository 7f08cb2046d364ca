// Package env describes the machine that a submission starts from: its
// environment, Spark installation, configuration directory and Java.
//
// For outside use are Load, LoadContext, Process, ScriptExit, Vars, ParseVars,
// and Host with its fields, Abs, Account, Build, Java and JavaVersion. The names
// that are marked as deprecated keep working, but serve only Firesteel itself.
package env

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/java/uri"
)

// Host is the submitting machine as Spark's own scripts would see it. It is
// not changed after Load, so any number of submissions may share one.
type Host struct {
	// Vars is the environment after spark-env.sh has run.
	Vars Vars
	// Dir is the absolute working directory.
	Dir string
	// Home is the Spark installation, or empty if there is none.
	Home string
	// ConfDir holds spark-defaults.conf. It may be empty or not exist.
	ConfDir string
	// Version is the Spark release, such as "4.1.2". Under
	// spark.firesteel.profile it is the release that the key names: see Build.
	Version string
	// Scala is the Scala binary version, such as "2.13".
	Scala string
	// Limits are the umask and ulimit commands that repeat what spark-env.sh
	// did to its shell. A JVM is to be started under them.
	Limits []string

	// program is the path of the running program, if Load was told it.
	program string
	// build is the installed release, if Version is a profile's.
	build string
	// setupDone is true once a vendor's additions to spark-class have run.
	setupDone bool
	// stdout and stderr receive what Spark's scripts print.
	stdout, stderr io.Writer
	// jarNames are the files that Load saw in jarsDir.
	jarsDir  string
	jarNames []string
	// These look once, when they are first asked. They are nil in a Host that Load did not make.
	loadAccount     func() account
	loadClassScript func() ClassScript
}

// Abs resolves a path against the working directory.
func (h *Host) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.Dir, path)
}

// JarsDir is the directory of Spark's own jars, or empty without a Spark home.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) JarsDir() string {
	if h.Home == "" {
		return ""
	}
	dir := h.Home + "/jars"
	if info, err := os.Stat(h.Abs(dir)); err == nil && info.IsDir() {
		return dir
	}
	return h.Home + "/assembly/target/scala-" + h.Scala + "/jars"
}

// Jar returns the path of the first of Spark's jars whose file name starts
// with prefix, such as "spark-core_", or "" if there is none.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) Jar(prefix string) string {
	dir, names := h.Jars()
	first := ""
	for _, name := range names {
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".jar") && (first == "" || name < first) {
			first = name
		}
	}
	if first == "" {
		return ""
	}
	return filepath.Join(dir, first)
}

// Jars returns the absolute JarsDir and its List, as Load saw it.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) Jars() (dir string, names []string) {
	if h.Home == "" {
		return "", nil
	}
	dir = uri.Absolute(h.Dir, h.JarsDir())
	if dir == h.jarsDir {
		return dir, slices.Clone(h.jarNames)
	}
	names, _ = h.List(dir) // An unreadable directory has no jars.
	return dir, names
}

// List returns the names in a directory in the directory's own order, which is
// the order that a JVM sees.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) List(dir string) ([]string, error) {
	f, err := os.Open(uri.Absolute(h.Dir, dir))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// CacheDir is where Firesteel keeps what it can make again. The directory may
// not exist and may be read-only.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) CacheDir() (string, error) {
	switch home := h.Vars["HOME"]; {
	case h.Vars["FIRESTEEL_CACHE_DIR"] != "":
		return h.Abs(h.Vars["FIRESTEEL_CACHE_DIR"]), nil
	case runtime.GOOS != "darwin" && filepath.IsAbs(h.Vars["XDG_CACHE_HOME"]):
		return filepath.Join(h.Vars["XDG_CACHE_HOME"], "firesteel"), nil
	case home == "":
		return "", errors.New("no cache directory: set FIRESTEEL_CACHE_DIR or HOME")
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Caches", "firesteel"), nil
	default:
		return filepath.Join(home, ".cache", "firesteel"), nil
	}
}
