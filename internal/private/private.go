// Package private writes files that a JVM reads after we have become it. They
// may hold secrets, and nobody is left to delete them.
package private

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/firesteel-spark/firesteel/env"
)

// keep is far longer than a JVM takes to start.
const keep = time.Hour

// Write stores content where only this user can read it, in the cache or else
// the temporary directory, and removes what earlier launches left there.
func Write(host *env.Host, suffix string, content []byte) (string, error) {
	name := fmt.Sprintf("%.12x%s", sha256.Sum256(content), suffix)
	if cache, err := host.CacheDir(); err == nil {
		if path, err := write(filepath.Join(cache, "launch"), name, content); err == nil {
			return path, nil
		}
	}
	temp := host.Abs(cmp.Or(host.Vars["TMPDIR"], "/tmp"))
	path, err := write(filepath.Join(temp, fmt.Sprintf("firesteel-%d", os.Getuid())), name, content)
	if err != nil {
		return "", fmt.Errorf("neither FIRESTEEL_CACHE_DIR nor TMPDIR can be written: %w", err)
	}
	return path, nil
}

func write(dir, name string, content []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", fmt.Errorf("%s is not private to this user", dir)
	}
	prune(dir)
	f, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err = cmp.Or(err, f.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.Rename(f.Name(), path)
}

func prune(dir string) {
	entries, _ := os.ReadDir(dir) // What stays now goes next time.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keep {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
