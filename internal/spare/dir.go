package spare

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

const (
	socketSuffix = ".sock"
	// maxSocketPath is macOS's limit. Linux allows four bytes more.
	maxSocketPath = 103
)

// Dir is the folder of this user's spares. It is not in the cache, which may be
// on a network file system and shared between machines.
func Dir(host *env.Host) string {
	return filepath.Join(host.Abs(cmp.Or(host.Vars["TMPDIR"], "/tmp")), fmt.Sprintf("firesteel-spares-%d", os.Getuid()))
}

// checkPrivate is all that keeps other users from a spare, and a caller from
// sending its job to theirs.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if info.Mode() != os.ModeDir|0o700 && info.Mode() != os.ModeDir|os.ModeSetgid|0o700 {
		return fmt.Errorf("%s is not private to this user", dir)
	}
	return fileutil.CheckTrusted(dir)
}

// listen returns nil if a keeper listens on the socket already.
func listen(socket string) (*os.File, error) {
	dir := filepath.Dir(socket)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(dir); err != nil {
		return nil, err
	}
	lock, err := lockDir(dir, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	removeStale(dir)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer listener.Close()
	listener.SetUnlinkOnClose(false)
	return listener.File()
}

// lockDir returns a file whose closing ends the lock.
func lockDir(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// removeStale removes the sockets and work folders of keepers that were killed.
// The caller holds the lock on dir.
func removeStale(dir string) {
	entries, _ := os.ReadDir(dir) // What stays now goes next time.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if strings.HasSuffix(path, socketSuffix) {
			if conn, err := net.DialTimeout("unix", path, answerTimeout); err == nil {
				_ = conn.Close()
			} else if errors.Is(err, syscall.ECONNREFUSED) {
				_ = os.Remove(path)
			}
		} else if lock, err := lockDir(path, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = os.RemoveAll(path)
			_ = lock.Close()
		}
	}
}

// makeWorkDir returns a new folder, locked so that removeStale spares it.
func makeWorkDir(dir string) (*os.File, error) {
	lock, err := lockDir(dir, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	work, err := os.MkdirTemp(dir, "work-")
	if err != nil {
		return nil, err
	}
	return lockDir(work, unix.LOCK_EX)
}
