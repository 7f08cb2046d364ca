package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// lock makes installs take turns: the later of two could otherwise keep the
// earlier one's Firesteel as the original. Locking the folder leaves no file
// behind. A file system that has no locks is not refused for it.
func lock(home string) (unlock func()) {
	bin, err := os.Open(filepath.Join(home, "bin"))
	if err != nil {
		return func() {} // Inspect reports it.
	}
	for errors.Is(unix.Flock(int(bin.Fd()), unix.LOCK_EX), unix.EINTR) {
		continue
	}
	return func() { bin.Close() }
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// writeNew replaces any file at path, and gives the mode whatever the umask is.
func writeNew(path string, content []byte, mode fs.FileMode) error {
	_ = os.Remove(path) // If it stays, the next call says so.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// duplicate makes a hard link, so that the very same file comes back later,
// with its owner, times and other links. Unlike link on macOS, linkat does not
// follow a symbolic link.
func duplicate(from, to string) error {
	if unix.Linkat(unix.AT_FDCWD, from, unix.AT_FDCWD, to, 0) == nil {
		return nil
	}
	// Some file systems have no hard links, and Linux denies one to another user's file.
	return copyFile(from, to)
}

func copyFile(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := writeNew(to, content, info.Mode()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}
