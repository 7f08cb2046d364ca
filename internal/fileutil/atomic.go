package fileutil

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// PartSuffix ends the name of a file that Replace is filling, or was killed filling.
const PartSuffix = ".part"

// Replace fills a new file beside path and renames it, so that other processes
// see the old content or all of the new. The umask applies to mode.
func Replace(path string, mode fs.FileMode, fill func(*os.File) error) error {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), "."+rand.Text()+PartSuffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// WriteAtomic is Replace for content that is at hand, with exactly that mode.
func WriteAtomic(path string, mode fs.FileMode, content []byte) error {
	return Replace(path, mode, func(file *os.File) error {
		_, err := file.Write(content)
		return errors.Join(err, file.Chmod(mode))
	})
}
