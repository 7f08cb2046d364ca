package maven

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// replace fills a file in the Ivy home, so that other processes see either
// nothing or all of it. Any failure but fill's own is errUnwritable.
func replace(path string, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return unwritable(err)
	}
	var fillErr error
	// The mode lets other users into a shared cache.
	err := fileutil.Replace(path, 0o666, func(file *os.File) error {
		fillErr = fill(file)
		return fillErr
	})
	return cmp.Or(fillErr, unwritable(err))
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errUnwritable, err)
}

// keep saves what only spares work later, and so cannot fail.
func keep(path string, content []byte) {
	_ = replace(path, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// sweep removes the unfinished downloads of processes that were killed.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, ".") && strings.HasSuffix(name, fileutil.PartSuffix) {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(filepath.Join(dir, name))
			}
		}
	}
}

// sizeOf returns -1 if there is no such file.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}
