// Package env describes the machine that a submission starts from: its
// environment, Spark installation, configuration directory and Java.
package env

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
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
	// Version is the Spark release, such as "4.1.2".
	Version string
	// Scala is the Scala binary version, such as "2.13".
	Scala string
}

// Abs resolves a path against the working directory.
func (h *Host) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.Dir, path)
}

// JarsDir is the directory of Spark's own jars, or empty without a Spark home.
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
func (h *Host) Jar(prefix string) string {
	if h.Home == "" {
		return ""
	}
	dir := h.Abs(h.JarsDir())
	entries, _ := os.ReadDir(dir) // An unreadable directory has no jars.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".jar") {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Account returns the user's login name and home directory as a JVM has them:
// from the password database. For a user without an entry there, as in many
// containers, they come from the environment.
func (h *Host) Account() (name, home string) {
	uid := strconv.Itoa(os.Getuid())
	if account, err := user.LookupId(uid); err == nil {
		return account.Username, account.HomeDir
	}
	if name = h.Vars["USER"]; name == "" {
		name = uid
	}
	return name, h.Vars["HOME"]
}

// CacheDir is where Firesteel keeps what it can make again. The directory may
// not exist and may be read-only.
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
