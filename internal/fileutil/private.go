package fileutil

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// MkdirPrivate makes a folder, or checks one that exists, in which no other
// user can place or replace a file. It does not look at the folders above: see
// CheckTrusted.
func MkdirPrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s is not private to this user", dir)
	}
	return nil
}

// CheckTrusted returns an error unless only this user and root can change what
// an absolute path leads to: the file itself, and every folder and link on the
// way. A folder above it that all may write, such as /tmp, passes if it is sticky.
func CheckTrusted(path string) error {
	// This rules out a circle of links.
	if _, err := os.Stat(path); err != nil {
		return err
	}
	return checkTrusted(filepath.Clean(path), false)
}

func checkTrusted(path string, isAncestor bool) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	switch mode := info.Mode(); {
	case stat.Uid != 0 && int(stat.Uid) != os.Getuid():
		return fmt.Errorf("%s belongs to another user", path)
	case mode&fs.ModeSymlink != 0:
		if err := checkLink(path, isAncestor); err != nil {
			return err
		}
	case isAncestor && mode&fs.ModeSticky != 0:
	case mode&0o002 != 0, mode&0o020 != 0 && !isOwnGroup(stat.Gid):
		return fmt.Errorf("other users can write %s", path)
	}
	if parent := filepath.Dir(path); parent != path {
		return checkTrusted(parent, true)
	}
	return nil
}

func checkLink(path string, isAncestor bool) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return err
		}
		target = filepath.Join(dir, target)
	}
	return checkTrusted(filepath.Clean(target), isAncestor)
}

// isOwnGroup reports whether a group is the one that Linux systems make for a
// single user, and pair with a umask of 002. Containers share root's group.
func isOwnGroup(gid uint32) bool {
	if gid == 0 || int(gid) != os.Getgid() {
		return false
	}
	group, err := user.LookupGroupId(strconv.Itoa(os.Getgid()))
	if err != nil {
		return false
	}
	me, err := user.Current()
	return err == nil && me.Username == group.Name
}
