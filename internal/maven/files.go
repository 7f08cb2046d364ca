package maven

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var errUnwritable = errors.New("cannot write to the Ivy home")

const partSuffix = ".part"

// replace fills a new file and renames it to path, so that other processes
// see either nothing or all of it.
func replace(path string, fill func(*os.File) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return unwritable(err)
	}
	// Not CreateTemp, whose mode would keep other users out of a shared cache.
	file, err := os.OpenFile(filepath.Join(dir, "."+rand.Text()+partSuffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return unwritable(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := fill(file); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return unwritable(err)
	}
	return unwritable(os.Rename(file.Name(), path))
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
		if name := entry.Name(); strings.HasPrefix(name, ".") && strings.HasSuffix(name, partSuffix) {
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
