// Package storage reaches the file systems that a submission stages to: file:,
// hdfs: and s3a:.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
)

// Info describes a file or folder.
type Info struct {
	// Path is qualified.
	Path    Path
	Size    int64
	ModTime time.Time
	// Mode holds the permissions and fs.ModeDir.
	Mode  fs.FileMode
	Owner string
	// Replication is the number of copies that HDFS keeps.
	Replication int
}

// CreateOptions say how to write a file.
type CreateOptions struct {
	// Mode is the exact permissions. Zero means 0666 less Hadoop's umask.
	Mode fs.FileMode
	// Replication is the number of copies on HDFS. Zero means the default.
	Replication int
}

// store is one file system. Its paths are qualified, and its modes final.
type store interface {
	stat(ctx context.Context, p Path) (Info, error)
	list(ctx context.Context, dir Path) ([]Info, error)
	mkdirAll(ctx context.Context, dir Path, mode fs.FileMode) error
	chmod(ctx context.Context, p Path, mode fs.FileMode) error
	// create returns errNoParent, before it calls write, if the folder is missing.
	create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error
	open(ctx context.Context, p Path) (io.ReadCloser, error)
	rename(ctx context.Context, from, to Path) error
	removeAll(ctx context.Context, p Path) (bool, error)
	close()
}

var errNoParent = errors.New("no such folder")

// cleanupTimeout bounds the removal of a file whose upload failed.
const cleanupTimeout = 30 * time.Second

// FS is every file system at once: a path's scheme and authority choose one,
// which is connected when first used. It is safe for concurrent use. Errors
// match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission.
type FS struct {
	host *env.Host
	conf *hadoop.Conf
	user *hadoop.User

	mu     sync.Mutex
	stores map[Path]store
}

// New has no side effect.
func New(host *env.Host, conf *hadoop.Conf, user *hadoop.User) *FS {
	return &FS{host: host, conf: conf, user: user, stores: map[Path]store{}}
}

// Check returns a *diag.NeedsJVM if only a JVM can reach p. It only reads local files.
func (f *FS) Check(p Path) error {
	_, _, err := f.find(p)
	return err
}

func (f *FS) find(p Path) (store, Path, error) {
	p = f.Qualify(p)
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.stores[p.root()]; s != nil {
		return s, p, nil
	}
	s, err := f.newStore(p.root())
	if err != nil {
		return nil, p, err
	}
	f.stores[p.root()] = s
	return s, p, nil
}

func (f *FS) newStore(root Path) (store, error) {
	if _, err := f.umask(); err != nil {
		return nil, err
	}
	stock := map[string][]string{
		"file": {"", "org.apache.hadoop.fs.LocalFileSystem", "org.apache.hadoop.fs.RawLocalFileSystem"},
		"hdfs": {"", "org.apache.hadoop.hdfs.DistributedFileSystem"},
		"s3a":  {"", "org.apache.hadoop.fs.s3a.S3AFileSystem"},
	}[root.Scheme]
	switch key := "fs." + root.Scheme + ".impl"; {
	case stock == nil:
		return nil, diag.Refuse("the file system %s: is not built in", root.Scheme)
	case !slices.Contains(stock, f.conf.Get(key, "")):
		return nil, diag.Refuse("%s is %s", key, f.conf.Get(key, ""))
	case root.Scheme == "hdfs":
		return newHDFS(f.conf, f.user, root)
	case root.Scheme == "s3a":
		return newS3(f.host, f.conf, f.user, root)
	}
	return newLocal(root)
}

func (f *FS) umask() (fs.FileMode, error) {
	const key = "fs.permissions.umask-mode"
	mask, err := strconv.ParseUint(f.conf.Get(key, "022"), 8, 9)
	if err != nil {
		return 0, diag.Refuse("%s is not an octal number", key)
	}
	return fs.FileMode(mask), nil
}

func (f *FS) masked(mode fs.FileMode) fs.FileMode {
	mask, _ := f.umask() // No store is made with a bad one.
	return mode &^ mask
}

// on runs an operation on the store of a path, and names both in its error.
func on[T any](f *FS, operation string, p Path, do func(store, Path) (T, error)) (result T, err error) {
	s, p, err := f.find(p)
	if err != nil {
		return result, err
	}
	if result, err = do(s, p); err != nil {
		if inner, ok := err.(*fs.PathError); ok && inner.Path == p.Path { //nolint:errorlint // It would only repeat the path.
			err = inner.Err
		}
		err = &fs.PathError{Op: operation, Path: p.String(), Err: err}
	}
	return result, err
}

func (f *FS) do(operation string, p Path, do func(store, Path) error) error {
	_, err := on(f, operation, p, func(s store, p Path) (any, error) { return nil, do(s, p) })
	return err
}

// Stat follows symbolic links.
func (f *FS) Stat(ctx context.Context, p Path) (Info, error) {
	return on(f, "stat", p, func(s store, p Path) (Info, error) { return s.stat(ctx, p) })
}

// List returns the entries of a folder, sorted.
func (f *FS) List(ctx context.Context, dir Path) ([]Info, error) {
	entries, err := on(f, "list", dir, func(s store, dir Path) ([]Info, error) { return s.list(ctx, dir) })
	slices.SortFunc(entries, byPath)
	return entries, err
}

func byPath(a, b Info) int { return strings.Compare(a.Path.Path, b.Path.Path) }

// MkdirAll makes a folder and its parents, with mode less Hadoop's umask.
func (f *FS) MkdirAll(ctx context.Context, dir Path, mode fs.FileMode) error {
	return f.do("mkdir", dir, func(s store, dir Path) error { return s.mkdirAll(ctx, dir, f.masked(mode)) })
}

// Chmod sets permissions.
func (f *FS) Chmod(ctx context.Context, p Path, mode fs.FileMode) error {
	return f.do("chmod", p, func(s store, p Path) error { return s.chmod(ctx, p, mode) })
}

// Create makes or replaces a file, and its parents, with what write writes. It
// calls write at most once. If that fails or ctx ends, the file is removed.
func (f *FS) Create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error {
	if options.Mode == 0 {
		options.Mode = f.masked(0o666)
	}
	return f.do("write", p, func(s store, p Path) error {
		err := s.create(ctx, p, options, write)
		if errors.Is(err, errNoParent) {
			if err = s.mkdirAll(ctx, p.Parent(), f.masked(0o777)); err == nil {
				err = s.create(ctx, p, options, write)
			}
		}
		return err
	})
}

// Open reads a file, for as long as ctx lasts.
func (f *FS) Open(ctx context.Context, p Path) (io.ReadCloser, error) {
	return on(f, "open", p, func(s store, p Path) (io.ReadCloser, error) { return s.open(ctx, p) })
}

// Rename moves a file in one step. It fails with fs.ErrExist rather than replace one.
func (f *FS) Rename(ctx context.Context, from, to Path) error {
	return f.do("rename", from, func(s store, from Path) error {
		if to = f.Qualify(to); to.root() != from.root() {
			return errors.New(to.String() + " is on another file system")
		}
		return s.rename(ctx, from, to)
	})
}

// RemoveAll removes a file or a tree, and reports whether it was there.
func (f *FS) RemoveAll(ctx context.Context, p Path) (bool, error) {
	return on(f, "remove", p, func(s store, p Path) (bool, error) {
		if p == p.Parent() {
			return false, errors.New("it is the root")
		}
		return s.removeAll(ctx, p)
	})
}

// CheckWrite returns a *diag.NeedsJVM if new files under dir would be
// erasure-coded or encrypted. It asks the server and changes nothing.
func (f *FS) CheckWrite(ctx context.Context, dir Path) error {
	s, dir, err := f.find(dir)
	if h, ok := s.(*hdfsStore); ok {
		return h.checkWrite(ctx, dir)
	}
	return err
}

// Tokens fetches one delegation token for each HDFS among the paths. Without Kerberos there are none.
func (f *FS) Tokens(ctx context.Context, renewer string, paths ...Path) ([]hadoop.Token, error) {
	if !f.user.Kerberos() {
		return nil, nil
	}
	var tokens []hadoop.Token
	var asked []store
	for _, p := range paths {
		err := f.do("get a delegation token for", p, func(s store, _ Path) error {
			h, ok := s.(*hdfsStore)
			if !ok || slices.Contains(asked, s) {
				return nil
			}
			token, err := h.token(ctx, renewer)
			tokens, asked = append(tokens, token), append(asked, s)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

// Close closes the connections. A later call connects again.
func (f *FS) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.stores {
		s.close()
	}
	return nil
}
