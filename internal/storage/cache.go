package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// A Cache is one user's folder in which a file's name stands for its content, so
// that it is uploaded once. Jobs run what is in it, so nobody else may write there.
type Cache struct {
	Dir Path
	// Shared lets other accounts read a file whose name they know, but not list the names.
	Shared bool
}

func (c Cache) mode() fs.FileMode {
	if c.Shared {
		return 0o711
	}
	return 0o700
}

// Owner is who new files belong to: on a local disk, the account and not the Hadoop user.
func (f *FS) Owner(p Path) string {
	if f.rootOf(p).Scheme == "file" {
		return new(localStore).account(uint32(os.Getuid()))
	}
	return f.user.Short
}

// OpenCache makes the folder, or checks the one that is there.
func (f *FS) OpenCache(ctx context.Context, c Cache) error {
	if f.IsObjectStore(c.Dir) {
		return nil
	}
	info, err := f.Stat(ctx, c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		// Its parents are not the cache's to keep private.
		if err = f.CheckWrite(ctx, c.Dir); err == nil {
			err = f.MkdirAll(ctx, c.Dir.Parent(), 0o755)
		}
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			err = f.mkdirExactly(ctx, c.Dir, c.mode())
		}
		if err == nil {
			info, err = f.Stat(ctx, c.Dir)
		}
	}
	if owner := f.Owner(c.Dir); err == nil && (info.Owner != owner || info.Mode.Perm()&^c.mode() != 0) {
		err = fmt.Errorf("%s is not private to %s: it has owner %s and mode %o", c.Dir, owner, info.Owner, info.Mode.Perm())
	}
	return err
}

// mkdirExactly overrules Hadoop's umask.
func (f *FS) mkdirExactly(ctx context.Context, dir Path, mode fs.FileMode) error {
	if err := f.MkdirAll(ctx, dir, mode); err != nil || f.masked(mode) == mode {
		return err
	}
	return f.Chmod(ctx, dir, mode)
}

// CreateOnce calls write to make a file in an open cache, unless it is there. The
// file appears whole or not at all, and of several writers one wins.
func (f *FS) CreateOnce(ctx context.Context, c Cache, p Path, write func(io.Writer) error) error {
	if _, err := f.Stat(ctx, p); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := f.CheckWrite(ctx, p.Parent()); err != nil {
		return err
	}
	options := CreateOptions{Mode: 0o644}
	if f.IsObjectStore(p) {
		return f.Create(ctx, p, options, write)
	}
	if err := f.mkdirExactly(ctx, p.Parent(), c.mode()); err != nil {
		return err
	}
	part := p.Parent().Join("." + rand.Text() + fileutil.PartSuffix)
	if err := f.Create(ctx, part, options, write); err != nil {
		return err
	}
	err := f.Rename(ctx, part, p)
	if err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		_, _ = f.RemoveAll(cleanup, part) // It does no harm if it stays.
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
