package fileutil

import (
	"fmt"
	"os"
	"syscall"
)

// MkdirPrivate makes a folder, or checks one that exists, in which no other
// user can place or replace a file.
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
