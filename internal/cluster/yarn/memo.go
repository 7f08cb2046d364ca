package yarn

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// remember returns what compute learns from some files. It keeps the answer in a
// folder of the user's cache for as long as none of the files changes.
func (c *client) remember(folder string, files []string, compute func() (string, error)) (string, error) {
	dir, err := c.Host.CacheDir()
	if dir = filepath.Join(dir, folder); err != nil || fileutil.MkdirPrivate(dir) != nil {
		return compute()
	}
	memo := filepath.Join(dir, fingerprint(files))
	if text, err := os.ReadFile(memo); err == nil {
		return string(text), nil
	}
	text, err := compute()
	if err == nil {
		_ = fileutil.WriteAtomic(memo, 0o600, []byte(text)) // The cache may be read-only.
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
