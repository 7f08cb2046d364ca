package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
)

// startAttempts limits the tries at a file's first block, for which the
// NameNode may name a DataNode that has just died.
const startAttempts = 5

// upload writes one file. The library's pipeline recovery is left off: it
// resends from a buffer that it has since reused, and never tells the NameNode.
type upload struct {
	*hdfsStore
	ctx     context.Context
	path    Path
	options CreateOptions

	file    *hdfs.FileWriter
	release func(sound bool)
	written int64
}

func (h *hdfsStore) create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error {
	u := &upload{hdfsStore: h, ctx: ctx, path: p, options: options}
	err := u.start()
	if err != nil && ctx.Err() == nil {
		return err
	}
	if err == nil {
		err = write(u)
	}
	if err == nil {
		err = u.complete()
	}
	u.stop(err == nil)
	if err == nil {
		return nil
	}
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, _ = h.call(cleanup, "delete", pathRequest(p).Bool(2, false)) // The first error says more.
	return cmp.Or(context.Cause(ctx), err)
}

// start makes the file. Most need one call, so what stands in the way is
// looked into only when that fails.
func (u *upload) start() error {
	err := u.open()
	if err == nil || errors.Is(err, errNoParent) {
		return err
	}
	// This also finds a new active NameNode.
	switch info, statErr := u.stat(u.ctx, u.path); {
	case statErr == nil && info.Mode.IsDir():
		return errors.New("it is a folder")
	case statErr == nil && errors.Is(err, fs.ErrExist):
		if _, err := u.call(u.ctx, "delete", pathRequest(u.path).Bool(2, false)); err != nil {
			return err
		}
	case unlessMissing(statErr) != nil:
		return statErr
	}
	return u.open()
}

func (u *upload) open() error {
	c, release, err := u.acquire(u.ctx)
	if err != nil {
		return err
	}
	u.file, err = c.CreateFile(u.path.Path, cmp.Or(u.options.Replication, int(u.replication)), u.blockSize, u.options.Mode)
	switch {
	case err == nil:
		u.release = release
		return nil
	case errors.Is(err, fs.ErrNotExist):
		release(true)
		return errNoParent
	case errors.Is(err, fs.ErrPermission):
		release(true)
		return fmt.Errorf("%w to user=%s", fs.ErrPermission, u.user.Short)
	default:
		release(errors.Is(err, fs.ErrExist))
		return explain(err)
	}
}

// stop gives up the channel, and ends the library's goroutines if the file is not complete.
func (u *upload) stop(complete bool) {
	if u.release == nil {
		return
	}
	u.release(complete)
	u.release = nil
	if !complete {
		_ = u.file.Abandon() // Its sockets are closed, so it only drops what it holds.
	}
}

func (u *upload) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil // The library would open a block that no DataNode ever reports.
	}
	for attempt := 1; ; attempt++ {
		if u.ctx.Err() != nil {
			return 0, context.Cause(u.ctx)
		}
		n, err := u.file.Write(p)
		if !hdfs.IsErrWritePipelineFailed(err) || u.written > 0 || attempt == startAttempts {
			u.written += int64(n)
			return n, explain(err)
		}
		u.stop(false)
		failed := u.file
		if err := u.start(); err != nil {
			u.file = failed
			return 0, err
		}
	}
}

// complete waits until a DataNode has reported the last block, which takes
// about a millisecond. Hadoop's client sleeps 400 ms at this point.
func (u *upload) complete() error {
	_, patience := rpc.Timeouts(u.conf)
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond / 2; ; pause = min(pause*3/2, time.Second) {
		err := u.file.Close()
		if !hdfs.IsErrReplicating(err) || time.Now().After(deadline) {
			return explain(err)
		}
		if err := clock.Sleep(u.ctx, pause); err != nil {
			return err
		}
	}
}

// explain puts the server's message in the place of the library's, which has only the class.
func explain(err error) error {
	if thrown := hdfs.Error(nil); errors.As(err, &thrown) {
		return rpc.NewRemoteError(thrown.Exception(), thrown.Message())
	}
	return err
}

func (h *hdfsStore) open(ctx context.Context, p Path) (io.ReadCloser, error) {
	status, err := h.status(ctx, p)
	if err == nil {
		err = checkPlain(p, status)
	}
	if err != nil {
		return nil, err
	}
	c, release, err := h.acquire(ctx)
	if err != nil {
		return nil, err
	}
	file, err := c.Open(p.Path)
	if err != nil {
		release(false)
		return nil, explain(err)
	}
	return &download{ctx: ctx, path: p, file: file, release: release}, nil
}

type download struct {
	ctx     context.Context
	path    Path
	file    *hdfs.FileReader
	release func(sound bool)
	failed  bool
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.file.Read(p)
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection.
		return n, err
	}
	d.failed = true
	return n, fmt.Errorf("read %s: %w", d.path, cmp.Or(context.Cause(d.ctx), explain(err)))
}

func (d *download) Close() error {
	if d.release == nil {
		return fs.ErrClosed
	}
	err := d.file.Close()
	d.release(!d.failed)
	d.release = nil
	return err
}
