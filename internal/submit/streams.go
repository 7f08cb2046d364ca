package submit

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
)

// writeGrace is how long a write may block once a wait has to end.
const writeGrace = 2 * time.Second

// streams keeps a reader that has stopped reading from holding up a timeout or
// a signal. Until one of those comes, a write blocks as usual.
type streams struct {
	deadline atomic.Pointer[context.Context]
}

// limit makes writes give up writeGrace after ctx has ended.
func (s *streams) limit(ctx context.Context) { s.deadline.Store(&ctx) }

func (s *streams) wrap(w io.Writer) io.Writer { return &stream{streams: s, w: w} }

type stream struct {
	*streams
	w     io.Writer
	stuck atomic.Bool
}

func (s *stream) Write(text []byte) (int, error) {
	deadline := s.deadline.Load()
	if deadline == nil {
		return s.w.Write(text)
	}
	if s.stuck.Load() {
		return 0, os.ErrDeadlineExceeded
	}
	ctx, cancel := clock.WithGrace(*deadline, writeGrace)
	defer cancel()
	written := make(chan error, 1)
	go func(text []byte) {
		_, err := s.w.Write(text)
		written <- err
	}(bytes.Clone(text))
	select {
	case err := <-written:
		return len(text), err
	case <-ctx.Done():
		s.stuck.Store(true)
		return 0, os.ErrDeadlineExceeded
	}
}
