package cluster

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
)

const (
	// logPause lies between two calls of Logs.
	logPause = time.Second
	// When the driver has ended, a call that is under way may stay silent for
	// followGrace, and the last call for logSilenceLimit.
	followGrace     = 2 * time.Second
	logSilenceLimit = time.Minute
	// lastLogGrace is what the last call still gets after a timeout or a signal.
	lastLogGrace = 3 * time.Second
	// longestLine bounds what is held back of a log to end on a whole line.
	longestLine = 64 << 10
)

var errLogSilent = errors.New("the server has stopped sending it")

// A logCopier passes on the driver's log, beside the status loop.
type logCopier struct {
	*wait
	cancel context.CancelCauseFunc
	// following is done when the goroutine has returned.
	following sync.WaitGroup
	warned    sync.Once
	partial   []byte
	// writes counts the starts and the ends of writes, so it is odd during one.
	writes atomic.Int64
}

// startLogCopier returns nil unless the options ask for the log.
func (w *wait) startLogCopier(ctx context.Context) *logCopier {
	if !w.Logs {
		return nil
	}
	c := &logCopier{wait: w}
	ctx, c.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	c.following.Go(func() { c.follow(ctx) })
	return c
}

func (c *logCopier) follow(ctx context.Context) {
	select {
	case <-c.started:
	case <-c.done:
		return
	}
	for status := c.status(); !status.Phase.Final(); status = c.status() {
		if status.Phase != Pending {
			if err := c.driver.Logs(ctx, c, status); ctx.Err() == nil {
				c.warn(err)
			}
		}
		select {
		case <-time.After(logPause):
		case <-c.done:
			return
		}
	}
}

// finish copies the rest of the log of a driver that has ended. It takes as
// long as the log keeps coming, unless ctx ends or --timeout passes.
func (c *logCopier) finish(ctx context.Context, last Status) {
	if c == nil {
		return
	}
	defer c.endLine()
	defer c.cancel(nil)
	if !last.Phase.Final() {
		c.cancel(ErrWithdrawn)
		c.following.Wait()
		return
	}
	ctx, stop := Options{Timeout: c.Timeout}.Limit(ctx, c.Start)
	defer stop()
	release := c.limit(ctx, followGrace, c.cancel)
	c.following.Wait()
	release()

	rest, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	defer c.limit(ctx, logSilenceLimit, cancel)()
	if err := c.driver.Logs(rest, c, last); err != nil && rest.Err() != nil {
		c.warn(context.Cause(rest))
	} else {
		c.warn(err)
	}
}

// limit calls cancel if no log arrives for silence, or lastLogGrace after ctx
// has ended. A reader that is slow to take the log does not count as silence.
func (c *logCopier) limit(ctx context.Context, silence time.Duration, cancel context.CancelCauseFunc) (release func()) {
	late, release := clock.WithGrace(ctx, lastLogGrace)
	go func() {
		for before := c.writes.Load(); clock.Sleep(late, silence) == nil; {
			now := c.writes.Load()
			if now == before && now%2 == 0 {
				break
			}
			before = now
		}
		if ctx.Err() != nil {
			cancel(context.Cause(ctx))
		}
		cancel(errLogSilent)
	}()
	return release
}

// warn reports the first failure only: a log is no reason to stop waiting.
func (c *logCopier) warn(err error) {
	if err != nil {
		c.warned.Do(func() { c.Log.Printf("warning: cannot read the log of %s: %v", c.driver.ID(), err) })
	}
}

// Write passes on the log in whole lines.
func (c *logCopier) Write(text []byte) (int, error) {
	c.writes.Add(1)
	defer c.writes.Add(1)
	for part := range slices.Chunk(text, longestLine) {
		c.partial = append(c.partial, part...)
		end := bytes.LastIndexByte(c.partial, '\n') + 1
		if len(c.partial)-end > longestLine {
			end = len(c.partial)
		}
		if end == 0 {
			continue
		}
		err := c.view.printLog(c.partial[:end])
		if c.partial = c.partial[:copy(c.partial, c.partial[end:])]; err != nil {
			return len(text), err
		}
	}
	return len(text), nil
}

func (c *logCopier) endLine() {
	if len(c.partial) > 0 {
		_, _ = c.Write([]byte("\n")) // Nothing is left to tell of a failure.
	}
}
