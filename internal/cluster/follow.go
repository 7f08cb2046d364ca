package cluster

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A Follower waits for a driver: as long as stock would, or to the end if the
// options say so. Three goroutines share the work, so that none can hold up
// another: one reads statuses, one copies the log, and one enforces the timeouts.
type Follower struct {
	Options
	// Start is when the timeouts count from.
	Start time.Time
	Log   *sparklog.Logger
	// DriverLog receives the driver's log under Options.Logs, in whole lines.
	DriverLog io.Writer
	// Changed, if set, is told of each new state that the loop stays after.
	Changed func(Status)
	// Silent keeps the states from being shown.
	Silent bool
}

// An Outcome is how Follow ended.
type Outcome struct {
	// Last is the last status seen. Its State is empty if there was none.
	Last Status
	// Stopped is why the wait was cut short: ErrStartTimeout, ErrTimeout or
	// the cause of the context.
	Stopped error
	// Killed reports whether the cluster then took a request to kill.
	Killed bool
	// Waited reports whether the driver was to be followed to its end, by an
	// option or because stock would.
	Waited bool
	// Err is a failure to follow or to kill the driver, or Finish's error.
	Err error
}

// MayBeRunning reports whether the driver was neither seen to end nor killed.
func (o Outcome) MayBeRunning() bool { return o.Last.Relaunched || !o.Last.Phase.Final() && !o.Killed }

// A wait is one call of Follow.
type wait struct {
	Follower
	driver Driver
	view   *view
	// started is closed when the driver is no longer pending, and done when
	// the status loop has returned.
	started, done chan struct{}

	// stayed is true once the status loop has waited for a second status.
	stayed bool

	mu     sync.Mutex
	latest Status
	// interrupt ends the current call of Next, and the loop makes another.
	interrupt context.CancelFunc
}

// Follow waits for the driver. The end of ctx stands for a signal: it kills
// the driver under KillOnSignal, and otherwise leaves it running.
func (f Follower) Follow(ctx context.Context, driver Driver) Outcome {
	w := &wait{
		Follower: f, driver: driver, view: f.newView(driver.ID()), latest: Status{ID: driver.ID()},
		started: make(chan struct{}), done: make(chan struct{}), interrupt: func() {},
	}
	// Watching outlives ctx, to see a killed driver end.
	watching, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abandon(ErrWithdrawn)
	enforced := make(chan Outcome, 1)
	go func() {
		defer abandon(ErrWithdrawn)
		enforced <- w.enforce(ctx)
	}()
	logs := w.startLogCopier(ctx)

	err := w.watch(watching)
	close(w.done)
	outcome := <-enforced
	if last := w.status(); last.Phase.Final() || outcome.Last.State == "" {
		outcome.Last = last
	} else if outcome.Last.Phase.Final() {
		err = nil // Probe saw the end that Next missed.
	}
	logs.finish(ctx, outcome.Last)
	w.view.close()
	outcome = w.conclude(context.WithoutCancel(ctx), outcome, err)
	outcome.Waited = w.Waits() || w.stayed
	return outcome
}

func (w *wait) conclude(ctx context.Context, outcome Outcome, watchErr error) Outcome {
	if outcome.Last.Phase == Succeeded {
		outcome = Outcome{Last: outcome.Last} // It beat the kill.
	}
	switch {
	case outcome.Stopped == nil && watchErr != nil:
		outcome.Err = watchErr
	case outcome.Stopped == nil:
		outcome.Err = w.driver.Finish(ctx, outcome.Last)
	case outcome.Last.Phase.Final():
		// Finish would complain of the very kill that was asked for.
		_ = w.driver.Finish(ctx, outcome.Last)
		outcome.Err = nil
	}
	return outcome
}

// watch reads statuses until there is no reason to stay, or ctx ends.
func (w *wait) watch(ctx context.Context) error {
	started := sync.OnceFunc(func() { close(w.started) })
	for ctx.Err() == nil {
		// All calls share one context, since a driver may keep a watch open with it.
		connection, interrupt := context.WithCancel(ctx)
		w.mu.Lock()
		w.interrupt = interrupt
		w.mu.Unlock()
		err := w.readStatuses(connection, started)
		interrupted := connection.Err() != nil
		interrupt()
		if err == nil || !interrupted {
			return err
		}
	}
	return nil
}

func (w *wait) readStatuses(ctx context.Context, started func()) error {
	for {
		status, err := w.driver.Next(ctx)
		if err != nil {
			return err
		}
		w.mu.Lock()
		changed := status.State != w.latest.State
		w.latest = status
		w.mu.Unlock()
		stay := !status.Phase.Final()
		if !w.Waits() {
			stay = w.driver.StockWaits(status)
		}
		if stay && changed && w.Changed != nil {
			w.Changed(status)
		}
		w.view.show(status)
		if status.Phase != Pending {
			started()
		}
		if !stay {
			return nil
		}
		w.stayed = true
	}
}

func (w *wait) status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.latest
}

// reconnect makes the status loop leave a connection that may have gone silent.
func (w *wait) reconnect() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.interrupt()
}
