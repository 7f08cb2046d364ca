package warm

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

const (
	// An archive's name ends with this, and starts with the CRC of its content.
	archiveSuffix = ".archive"
	keptArchives  = 4
	keptFor       = 30 * 24 * time.Hour
)

// nameOf returns the name that an archive with this content has to have. The
// JVM maps an archive without checking it, and crashes on a damaged one.
func nameOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	size, err := io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, 256<<10))
	return fmt.Sprintf("%08x-%d%s", sum.Sum32(), size, archiveSuffix), err
}

func archivesIn(dir string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == archiveSuffix {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func intactArchive(dir string) (string, bool) {
	for _, path := range archivesIn(dir) {
		if !trusted(path) {
			continue
		}
		if name, err := nameOf(path); err == nil && name == filepath.Base(path) {
			return path, true
		}
	}
	return "", false
}

// trusted reports whether only this user or root can have written a file, or
// can swap it before the JVM opens it. It is code that the job will run.
func trusted(path string) bool { return fileutil.IsRegular(path) && fileutil.CheckTrusted(path) == nil }

// publish moves a new archive into dir and removes those that it replaces. A
// JVM that has one of those mapped keeps it.
func publish(archive, dir string) (string, error) {
	name, err := nameOf(archive)
	if err != nil {
		return "", err
	}
	path, replaced := filepath.Join(dir, name), archivesIn(dir)
	if err := errors.Join(os.Chmod(archive, 0o444), os.Rename(archive, path)); err != nil {
		return "", err
	}
	for _, old := range replaced {
		if old != path {
			_ = os.Remove(old)
		}
	}
	return path, nil
}

func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return fileutil.WriteAtomic(path, 0o644, content)
}

// prune keeps the archives that were used last, and none that has lain unused
// for long. The folder of a recording that was killed goes by age alone.
func prune(root string) {
	entries, _ := os.ReadDir(root)
	var folders []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != linksDir {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	archives := 0
	for _, info := range folders {
		dir := filepath.Join(root, info.Name())
		holds := len(archivesIn(dir)) > 0
		if holds {
			archives++
		}
		if holds && archives > keptArchives || time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(dir)
		}
	}
}
