package fileutil

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A Memo is a folder that keeps what was learned from files, for as long as
// none of them changes. The empty Memo keeps nothing, nor does one that cannot be written.
type Memo string

// NewMemo returns the Memo of that name in the folder that cacheDir finds.
func NewMemo(cacheDir func() (string, error), name string) Memo {
	dir, err := cacheDir()
	if err != nil {
		return ""
	}
	return Memo(filepath.Join(dir, name))
}

// Remember returns what compute learns from some files, or has learned before.
func (m Memo) Remember(files []string, compute func() (string, error)) (string, error) {
	if m == "" || MkdirPrivate(string(m)) != nil {
		return compute()
	}
	path := filepath.Join(string(m), fingerprint(files))
	if text, err := os.ReadFile(path); err == nil {
		return string(text), nil
	}
	text, err := compute()
	if err == nil {
		_ = WriteAtomic(path, 0o600, []byte(text))
	}
	return text, err
}

// fingerprint changes whenever a file does. The time of the last change to the
// inode is in it because a copy can keep the size and the modification time.
func fingerprint(files []string) string {
	sum := sha256.New()
	for _, path := range files {
		var inode unix.Stat_t
		err := unix.Stat(path, &inode)
		fmt.Fprintln(sum, path, inode.Size, inode.Mtim.Nano(), inode.Ctim.Nano(), err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
