package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"
)

// store is one file system. Its paths are qualified, and its modes final. It
// is safe for concurrent use, and connects when first used.
type store interface {
	stat(ctx context.Context, p Path) (Info, error)
	list(ctx context.Context, dir Path) ([]Info, error)
	mkdirAll(ctx context.Context, dir Path, mode fs.FileMode) error
	chmod(ctx context.Context, p Path, mode fs.FileMode) error
	// create returns errNoParent, before it calls write, if the folder is missing.
	create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error
	open(ctx context.Context, p Path) (io.ReadCloser, error)
	openRange(ctx context.Context, p Path, offset, length int64) (io.ReadCloser, error)
	rename(ctx context.Context, from, to Path) error
	removeAll(ctx context.Context, p Path) (bool, error)
	close()
}

var (
	errNoParent = errors.New("no such folder")
	errRoot     = errors.New("it is the root")
)

// cleanupTimeout bounds the removal of a file whose upload failed.
const cleanupTimeout = 30 * time.Second
