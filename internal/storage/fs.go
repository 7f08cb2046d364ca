// Package storage reaches the file systems that Hadoop's paths name. FS chooses
// a store by a path's scheme and authority, from the table in kinds.go.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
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

// FS is every file system at once: a path's scheme and authority choose one,
// which is connected when first used. It is safe for concurrent use. Errors
// match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission.
type FS struct {
	// Redactor is told of each secret that a store loads from a file or a
	// server. Set it before the first call.
	Redactor *redact.Redactor

	host *env.Host
	conf *hadoop.Conf
	user *hadoop.User

	// changed is set before the first write, after which nothing is handed over.
	changed atomic.Bool

	mu     sync.Mutex
	stores map[Path]store
}

// New has no side effect.
func New(host *env.Host, conf *hadoop.Conf, user *hadoop.User) *FS {
	return &FS{Redactor: &redact.Redactor{}, host: host, conf: conf, user: user, stores: map[Path]store{}}
}

// Check returns a *diag.NeedsJVM if only a JVM can reach p. It only reads local files.
func (f *FS) Check(p Path) error {
	p, err := f.Resolve(p)
	if err == nil {
		_, _, err = f.find(p)
	}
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

// change is do for an operation with a side effect.
func (f *FS) change(operation string, p Path, do func(store, Path) error) error {
	f.changed.Store(true)
	return f.do(operation, p, do)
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
	return f.change("mkdir", dir, func(s store, dir Path) error { return s.mkdirAll(ctx, dir, f.masked(mode)) })
}

// Chmod sets permissions.
func (f *FS) Chmod(ctx context.Context, p Path, mode fs.FileMode) error {
	return f.change("chmod", p, func(s store, p Path) error { return s.chmod(ctx, p, mode) })
}

// Create makes or replaces a file, and its parents, with what write writes. It
// calls write at most once. If that fails or ctx ends, the file is removed.
func (f *FS) Create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error {
	if options.Mode == 0 {
		options.Mode = f.masked(0o666)
	}
	return f.change("write", p, func(s store, p Path) error {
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

// OpenRange reads length bytes from offset on. They must all be in the file.
func (f *FS) OpenRange(ctx context.Context, p Path, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		return io.NopCloser(strings.NewReader("")), nil
	}
	return on(f, "open", p, func(s store, p Path) (io.ReadCloser, error) { return s.openRange(ctx, p, offset, length) })
}

// ReadFile returns a file's content, or an error if it has more than limit bytes.
func (f *FS) ReadFile(ctx context.Context, p Path, limit int64) ([]byte, error) {
	return on(f, "read", p, func(s store, p Path) ([]byte, error) {
		file, err := s.open(ctx, p)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(file, limit+1))
		if int64(len(content)) > limit {
			return nil, fmt.Errorf("it is larger than the limit of %d bytes", limit)
		}
		return content, err
	})
}

// Rename moves a file in one step. It fails with fs.ErrExist rather than replace one.
func (f *FS) Rename(ctx context.Context, from, to Path) error {
	return f.change("rename", from, func(s store, from Path) error {
		if to = f.Qualify(to); to.root() != from.root() {
			return errors.New(to.String() + " is on another file system")
		}
		return s.rename(ctx, from, to)
	})
}

// RemoveAll removes a file or a tree, and reports whether it was there.
func (f *FS) RemoveAll(ctx context.Context, p Path) (bool, error) {
	f.changed.Store(true)
	return on(f, "remove", p, func(s store, p Path) (bool, error) {
		if p == p.Parent() {
			return false, errRoot
		}
		return s.removeAll(ctx, p)
	})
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
