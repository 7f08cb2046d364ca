package yarn

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
)

const (
	// lookupTimeout bounds the questions to the ResourceManager in one round.
	lookupTimeout = 30 * time.Second
	// exitTimeout is how long a driver may go on logging after it has told YARN
	// that it is done, and aggregationTimeout how long its NodeManager may take
	// to upload the log.
	exitTimeout, aggregationTimeout = 10 * time.Second, 30 * time.Second
	logPollInterval                 = 250 * time.Millisecond
)

// logFiles are the driver's. A JVM's stack trace is on stderr, and Python's on stdout.
func logFiles() []string { return []string{"stderr", "stdout"} }

// A logReader reads the logs of each attempt of an application. It takes them
// from the NodeManager for as long as that has them, and the rest from the file
// that the NodeManager aggregates them into once the application has ended.
type logReader struct {
	*client
	id appID
	// rm has connections of its own, since Next drops the client's after a failure.
	rm *resourceManager

	mu       sync.Mutex
	attempts []*attemptLog
	// used is true once copyNew has been called.
	used atomic.Bool
}

type attemptLog struct {
	attempt
	placement
	// copied counts the bytes of each file that have been passed on.
	copied map[string]int64
	// complete means that nothing is left to copy. deferred means that the
	// NodeManager failed after the attempt's end, and is left alone until the last round.
	complete, deferred bool
}

func newLogReader(c *client, id appID) *logReader {
	l := &logReader{client: c, id: id, rm: c.rm.fresh()}
	context.AfterFunc(c.closed, l.rm.close)
	return l
}

// copyNew copies what is new since the last call. The last call is final.
func (l *logReader) copyNew(ctx context.Context, w io.Writer, final bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.used.Store(true)
	// Without the ResourceManager, the attempts that are known can still be read.
	errs := []error{l.refresh(ctx, final)}
	for _, a := range l.attempts {
		if a.complete || a.deferred && !final {
			continue
		}
		err := l.copyFromNode(ctx, w, a)
		if err != nil && final {
			err = l.copyAggregated(ctx, a, err, func(string) io.Writer { return w })
		}
		a.complete, a.deferred = a.ended && err == nil, a.ended
		// A container has no logs before its files have been fetched, or if that fails.
		if !errors.Is(err, errNoLog) || final {
			errs = append(errs, err)
		}
	}
	return cmp.Or(errs...)
}

// refresh brings the list of attempts up to date. After the application's end,
// it waits a little for the last driver to exit.
func (l *logReader) refresh(ctx context.Context, final bool) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	for start := time.Now(); ; {
		attempts, err := l.rm.attempts(ctx, l.id)
		if err != nil {
			return err
		}
		for _, a := range attempts {
			l.update(ctx, a)
		}
		if !final || len(attempts) == 0 || attempts[len(attempts)-1].ended || time.Since(start) > exitTimeout {
			return nil
		}
		if err := clock.Sleep(ctx, logPollInterval); err != nil {
			return err
		}
	}
}

func (l *logReader) update(ctx context.Context, latest attempt) {
	i := slices.IndexFunc(l.attempts, func(a *attemptLog) bool { return a.container == latest.container })
	if i < 0 {
		i, l.attempts = len(l.attempts), append(l.attempts, &attemptLog{copied: map[string]int64{}})
	}
	a := l.attempts[i]
	if a.attempt = latest; a.logPage == "" && !a.ended {
		a.placement, _ = l.rm.placement(ctx, latest) // If the container has just ended, the web service is asked.
	}
}
