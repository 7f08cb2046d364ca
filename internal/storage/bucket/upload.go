package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
)

const (
	// partSize is the least that S3 takes, and a multiple of Google's 256 KiB.
	partSize = 5 << 20
	// maxParts is S3's limit, which makes the largest file 48 GiB.
	maxParts = 10000
	// parallelParts is how many parts are on their way to one bucket.
	parallelParts = 4
	// replyGrace lets a request finish after its upload is given up. Otherwise it
	// could take effect after the cleanup, or start an upload whose id nobody learns.
	replyGrace   = 2 * time.Second
	abortTimeout = 30 * time.Second
)

// An Uploader streams files into a bucket. It holds parallelParts parts in
// memory, and one more for each file that is being written.
type Uploader struct {
	bucket  Bucket
	tempDir string
	slots   chan struct{}
}

// NewUploader takes the folder for a large file that has to go in one request.
func NewUploader(bucket Bucket, tempDir string) *Uploader {
	return &Uploader{bucket, tempDir, make(chan struct{}, parallelParts)}
}

// Upload stores what write writes. If that fails or ctx ends, no part is left.
func (u *Uploader) Upload(ctx context.Context, key string, write func(io.Writer) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	requests, cancel := clock.WithGrace(ctx, replyGrace)
	defer cancel()
	w := &writer{Uploader: u, key: key, ctx: ctx, fail: fail, requests: requests}
	err := write(w)
	if err == nil {
		err = w.finish()
	}
	if w.spool != nil {
		_ = w.spool.Close() // It has no name, and is not read again.
	}
	if err == nil || w.upload == nil {
		return err
	}
	fail(err)
	w.sending.Wait()
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	if left := w.upload.Abort(cleanup); left != nil {
		return fmt.Errorf("%w (and its parts could not be removed: %s)", err, left.Error())
	}
	return err
}

// writer is one file. It sends a full part only when more data follows, so that
// a small file takes one request and the last part is known to be the last.
type writer struct {
	*Uploader
	key string
	// ctx ends with the first failure, and requests a little later.
	ctx, requests context.Context
	fail          context.CancelCauseFunc

	part    Part
	upload  Upload
	sending sync.WaitGroup
	// spool takes the place of upload where parts are forbidden.
	spool *os.File
}

func (w *writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0 && w.ctx.Err() == nil; {
		if len(w.part.Data) == partSize {
			w.flush()
			w.part.Data = make([]byte, 0, partSize)
		}
		n := min(len(rest), partSize-len(w.part.Data))
		w.part.Data, rest = append(w.part.Data, rest[:n]...), rest[n:]
	}
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	return len(p), nil
}

// flush gets the current part on its way. A failure ends w.ctx.
func (w *writer) flush() {
	var err error
	if w.part.Number++; w.part.Number == 1 {
		err = w.start()
	}
	switch {
	case err != nil:
	case w.spool != nil:
		_, err = w.spool.Write(w.part.Data)
	case w.part.Number > maxParts:
		err = fmt.Errorf("it is larger than the limit of %d GiB", maxParts*partSize>>30)
	default:
		w.send(w.part)
	}
	if w.part.Offset += int64(len(w.part.Data)); err != nil {
		w.fail(err)
	}
}

func (w *writer) start() (err error) {
	if w.upload, err = w.bucket.StartUpload(w.requests, w.key); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if w.spool, err = os.CreateTemp(w.tempDir, "firesteel-upload-"); err != nil {
		return err
	}
	return os.Remove(w.spool.Name())
}

func (w *writer) send(part Part) {
	if !w.upload.Parallel() {
		w.sending.Wait()
	}
	select {
	case w.slots <- struct{}{}:
	case <-w.ctx.Done():
		return
	}
	w.sending.Go(func() {
		defer func() { <-w.slots }()
		if w.ctx.Err() != nil {
			return
		}
		if err := w.upload.Send(w.requests, part); err != nil {
			w.fail(err)
		}
	})
}

func (w *writer) finish() error {
	if w.part.Number > 0 && w.ctx.Err() == nil {
		w.part.Last = true
		w.flush()
		w.sending.Wait()
	}
	var err error
	switch {
	case w.ctx.Err() != nil:
		return context.Cause(w.ctx)
	case w.upload != nil:
		err = w.upload.Complete(w.requests, w.part.Number)
	case w.spool != nil:
		err = w.bucket.Put(w.requests, w.key, io.NewSectionReader(w.spool, 0, w.part.Offset))
	default:
		err = w.bucket.Put(w.requests, w.key, Content(w.part.Data))
	}
	if err != nil {
		return cmp.Or(context.Cause(w.ctx), err)
	}
	return nil
}
