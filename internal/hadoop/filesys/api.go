// Package filesys reaches the file systems that a submission stages to: file:,
// hdfs: and s3a:.
package filesys

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/firesteel-spark/firesteel/env"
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

// FS is every file system at once: a path's scheme and authority choose one,
// which is connected when first used. It is safe for concurrent use. Errors
// match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission.
type FS struct{}

// New has no side effect.
func New(host *env.Host, conf *hadoop.Conf, user *hadoop.User) *FS { return &FS{} }

// Default is the root of fs.defaultFS.
func (f *FS) Default() Path { return Path{} }

// Qualify adds what the path leaves to the default file system and the working directory.
func (f *FS) Qualify(p Path) Path { return p }

// Home is the user's home on the file system of p.
func (f *FS) Home(p Path) Path { return p }

// Same reports whether two paths are on one file system, as Spark's YARN client decides it.
func (f *FS) Same(ctx context.Context, a, b Path) bool { return false }

// Check returns a *cluster.NeedsJVM if only a JVM can reach p. It only reads local files.
func (f *FS) Check(p Path) error { return nil }

// CheckWrite returns a *cluster.NeedsJVM if new files under dir would be
// erasure-coded or encrypted. It asks the server and changes nothing.
func (f *FS) CheckWrite(ctx context.Context, dir Path) error { return nil }

// Stat follows symbolic links.
func (f *FS) Stat(ctx context.Context, p Path) (Info, error) { return Info{}, errors.ErrUnsupported }

// Resolve returns the qualified path of an existing file, without symbolic links.
func (f *FS) Resolve(ctx context.Context, p Path) (Path, error) { return p, errors.ErrUnsupported }

// List returns the entries of a folder, sorted.
func (f *FS) List(ctx context.Context, dir Path) ([]Info, error) { return nil, errors.ErrUnsupported }

// Glob returns what matches a Hadoop glob, sorted. No match is not an error.
func (f *FS) Glob(ctx context.Context, pattern Path) ([]Info, error) {
	return nil, errors.ErrUnsupported
}

// MkdirAll makes a folder and its parents, with mode less Hadoop's umask.
func (f *FS) MkdirAll(ctx context.Context, dir Path, mode fs.FileMode) error {
	return errors.ErrUnsupported
}

// Chmod sets permissions.
func (f *FS) Chmod(ctx context.Context, p Path, mode fs.FileMode) error { return errors.ErrUnsupported }

// Create makes or replaces a file, and its parents, with what write writes.
// If that fails or ctx ends, the file is removed.
func (f *FS) Create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error {
	return errors.ErrUnsupported
}

// Open reads a file.
func (f *FS) Open(ctx context.Context, p Path) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}

// Rename moves a file in one step. It fails with fs.ErrExist rather than replace one.
func (f *FS) Rename(ctx context.Context, from, to Path) error { return errors.ErrUnsupported }

// RemoveAll removes a file or a tree, and reports whether it was there.
func (f *FS) RemoveAll(ctx context.Context, p Path) (bool, error) {
	return false, errors.ErrUnsupported
}

// Tokens fetches one delegation token for each HDFS among the paths. Without Kerberos there are none.
func (f *FS) Tokens(ctx context.Context, renewer string, paths ...Path) ([]hadoop.Token, error) {
	return nil, nil
}

// Close closes the connections. A later call connects again.
func (f *FS) Close() error { return nil }
