package python

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// localPath returns the file or folder on this machine that a requirement names, or "".
func localPath(requirement string) string {
	place, _, _ := strings.Cut(requirement, " --")
	place, _, _ = strings.Cut(place, ";")
	if name, address, direct := strings.Cut(place, "@"); direct && !strings.ContainsAny(name, "/:") {
		place = address
	}
	place = strings.TrimSpace(place)
	if extras := strings.LastIndex(place, "["); extras > 0 && strings.HasSuffix(place, "]") {
		place = place[:extras]
	}
	if address, err := url.Parse(place); err == nil && address.Scheme == "file" {
		return address.Path + address.Opaque
	}
	isArchive := slices.ContainsFunc([]string{".whl", ".zip", ".tar.gz"}, func(suffix string) bool { return strings.HasSuffix(place, suffix) })
	if strings.Contains(place, "://") || !isArchive && !strings.HasPrefix(place, ".") && !strings.Contains(place, "/") {
		return ""
	}
	return place
}

// byProducts are left in a project's folder by building it, or by running Spark there.
var byProducts = []string{"__pycache__", "build", "dist", "node_modules", "spark-warehouse", "metastore_db", "derby.log"}

// addLocal makes the result depend on the size and time of a file, or of those in a folder.
func (r *Requirements) addLocal(ctx context.Context, path string) error {
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	r.localProject = r.localProject || exists(filepath.Join(root, "pyproject.toml")) || exists(filepath.Join(root, "setup.py"))
	sum := sha256.New()
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		ignored := path != root && (slices.Contains(byProducts, name) || strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".egg-info"))
		if entry.IsDir() && (ignored || exists(filepath.Join(path, "pyvenv.cfg"))) {
			return fs.SkipDir
		}
		if info, err := os.Stat(path); err == nil && !ignored && !info.IsDir() {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
		return context.Cause(ctx)
	})
	fmt.Fprintf(&r.identity, "%x\n", sum.Sum(nil))
	return err
}
