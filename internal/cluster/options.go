package cluster

import (
	"context"
	"time"
)

// Options are Firesteel's own flags for waiting. The zero value behaves as stock.
type Options struct {
	Wait, KillOnSignal, Logs, Quiet bool
	// The timeouts count from the start of the submission; 0 means none.
	StartTimeout, Timeout time.Duration
}

// Waits reports whether the options ask to stay until the driver has ended.
func (o Options) Waits() bool { return o.Wait || o.Logs || o.StartTimeout > 0 || o.Timeout > 0 }

// Limit returns a context for the work that precedes Follow, which ends with
// the earlier timeout. Its cause tells which.
func (o Options) Limit(ctx context.Context, start time.Time) (context.Context, context.CancelFunc) {
	switch {
	case o.StartTimeout > 0 && (o.Timeout == 0 || o.StartTimeout < o.Timeout):
		return context.WithDeadlineCause(ctx, start.Add(o.StartTimeout), ErrStartTimeout)
	case o.Timeout > 0:
		return context.WithDeadlineCause(ctx, start.Add(o.Timeout), ErrTimeout)
	default:
		return context.WithCancel(ctx)
	}
}

// Verdict is the exit status that tells how a driver ended: 0 only if it
// succeeded, and its own where the cluster reports one.
func (s Status) Verdict() int {
	switch {
	case s.Phase == Succeeded:
		return 0
	case s.ExitCode > 0 && s.ExitCode < 256:
		return s.ExitCode
	default:
		return 1
	}
}
