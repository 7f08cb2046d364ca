package launcher

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// launchFileLifetime is far longer than a JVM takes to start.
const launchFileLifetime = time.Hour

// writeForJVM stores a file that a JVM reads after this process has become it.
// The file may hold secrets and nobody is left to delete it, so it goes where
// only this user can read it, and later launches remove it.
func writeForJVM(host *env.Host, suffix string, content []byte) (string, error) {
	name := fmt.Sprintf("%.12x%s", sha256.Sum256(content), suffix)
	if cache, err := host.CacheDir(); err == nil {
		if path, err := writePrivate(filepath.Join(cache, "launch"), name, content); err == nil {
			return path, nil
		}
	}
	temp := host.Abs(cmp.Or(host.Vars["TMPDIR"], "/tmp"))
	path, err := writePrivate(filepath.Join(temp, fmt.Sprintf("firesteel-%d", os.Getuid())), name, content)
	if err != nil {
		return "", fmt.Errorf("neither FIRESTEEL_CACHE_DIR nor TMPDIR can be written: %w", err)
	}
	return path, nil
}

func writePrivate(dir, name string, content []byte) (string, error) {
	if err := fileutil.MkdirPrivate(dir); err != nil {
		return "", err
	}
	pruneLaunchFiles(dir)
	path := filepath.Join(dir, name)
	return path, fileutil.WriteAtomic(path, 0o600, content)
}

func pruneLaunchFiles(dir string) {
	entries, _ := os.ReadDir(dir) // What stays now goes next time.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > launchFileLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
