package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/storage/hdfs"
)

// hdfsStore is hdfs:.
type hdfsStore struct{ *hdfs.Client }

func newHDFS(f *FS, root Path) (store, error) {
	host, port := root.hostPort()
	client, err := hdfs.New(f.conf, f.user, host, port)
	return hdfsStore{client}, err
}

func infoOf(p Path, status hdfs.Status) Info {
	return Info{Path: p, Size: status.Size, ModTime: status.ModTime, Mode: status.Mode, Owner: status.Owner, Replication: status.Replication}
}

func (h hdfsStore) stat(ctx context.Context, p Path) (Info, error) {
	status, err := h.Stat(ctx, p.Path)
	return infoOf(p, status), err
}

func (h hdfsStore) list(ctx context.Context, dir Path) ([]Info, error) {
	entries, err := h.List(ctx, dir.Path)
	var infos []Info
	for _, status := range entries {
		infos = append(infos, infoOf(dir.Join(status.Name), status))
	}
	return infos, err
}

func (h hdfsStore) mkdirAll(ctx context.Context, dir Path, mode fs.FileMode) error {
	return h.MkdirAll(ctx, dir.Path, mode)
}

func (h hdfsStore) chmod(ctx context.Context, p Path, mode fs.FileMode) error {
	return h.Chmod(ctx, p.Path, mode)
}

func (h hdfsStore) create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error {
	file, err := h.Create(ctx, p.Path, options.Mode, options.Replication)
	switch {
	case err == nil:
		defer file.Abort()
		if err = write(file); err == nil {
			err = file.Close()
		}
		if err == nil {
			return nil
		}
	case !errors.Is(err, rpc.ErrReplyLost) || ctx.Err() == nil:
		return err // Otherwise we were cancelled while the NameNode may have made the file.
	}
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, _ = h.Remove(cleanup, p.Path, false) // The first error says more.
	return cmp.Or(context.Cause(ctx), err)
}

func (h hdfsStore) open(ctx context.Context, p Path) (io.ReadCloser, error) {
	return h.Open(ctx, p.Path, 0, hdfs.ToEnd)
}

func (h hdfsStore) openRange(ctx context.Context, p Path, offset, length int64) (io.ReadCloser, error) {
	return h.Open(ctx, p.Path, offset, length)
}

func (h hdfsStore) rename(ctx context.Context, from, to Path) error {
	return h.Rename(ctx, from.Path, to.Path)
}

func (h hdfsStore) removeAll(ctx context.Context, p Path) (bool, error) {
	return h.Remove(ctx, p.Path, true)
}

func (h hdfsStore) checkWrite(ctx context.Context, dir Path) error {
	if err := h.CheckTransfer(ctx); err != nil {
		return err
	}
	status, err := h.Stat(ctx, dir.Path)
	for errors.Is(err, fs.ErrNotExist) && dir != dir.Parent() {
		dir = dir.Parent()
		status, err = h.Stat(ctx, dir.Path)
	}
	if err != nil {
		return fmt.Errorf("stat %s: %w", dir, err)
	}
	if status.Encrypted {
		return h.CheckZone(ctx, dir.Path)
	}
	return nil
}

func (h hdfsStore) close() { h.Close() }

// CheckWrite returns a *diag.NeedsJVM if only a JVM can write new files under
// dir. It asks the server and changes nothing.
func (f *FS) CheckWrite(ctx context.Context, dir Path) error {
	dir, err := f.Resolve(dir)
	if err != nil {
		return err
	}
	s, dir, err := f.find(dir)
	if checker, ok := s.(interface {
		checkWrite(ctx context.Context, dir Path) error
	}); ok {
		return checker.checkWrite(ctx, dir)
	}
	return err
}

// SetModTime sets the time of modification of a file on HDFS. Call it after Create, which sets it too.
func (f *FS) SetModTime(ctx context.Context, p Path, t time.Time) error {
	return f.do("set the time of", p, func(s store, p Path) error {
		if h, ok := s.(hdfsStore); ok {
			return h.SetModTime(ctx, p.Path, t)
		}
		return errors.ErrUnsupported
	})
}
