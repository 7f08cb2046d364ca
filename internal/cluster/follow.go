package cluster

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

const (
	// killPatience bounds a request to kill.
	killPatience = 30 * time.Second
	// endPatience is how long a killed driver is watched for its end. A
	// standalone worker gives a driver 10 s before it uses force.
	endPatience = 15 * time.Second
)

// A Follower is the loop that waits for a driver: as long as stock would, or
// to the end if the options say so.
type Follower struct {
	Options
	// Start is when the submission began.
	Start time.Time
	Log   *sparklog.Logger
	// DriverLog receives the driver's log under Options.Logs, in whole lines.
	DriverLog io.Writer
	// Changed, if set, is told of each new state that the loop stays after.
	Changed func(Status)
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
	// Err is a failure to follow or to kill the driver, or Finish's error.
	Err error
}

// Follow waits for the driver. The end of ctx stands for a signal: it kills
// the driver under KillOnSignal, and otherwise leaves it running.
func (f Follower) Follow(ctx context.Context, driver Driver) Outcome {
	// The watch outlives ctx, to see a killed driver end.
	watch, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	started, ended := make(chan struct{}), make(chan struct{})
	guarded := make(chan Outcome, 1)
	go func() {
		defer abandon()
		guarded <- f.guard(ctx, driver, started, ended)
	}()

	view := f.newView(driver)
	last, err := f.watch(watch, driver, view, started)
	if watch.Err() != nil {
		err = nil // The guard knows why.
	}
	close(ended)
	outcome := <-guarded
	view.close()

	outcome.Last = last
	if last.Phase == Succeeded {
		outcome = Outcome{Last: last} // It beat the deadline between two looks.
	}
	switch {
	case outcome.Stopped == nil && err != nil:
		outcome.Err = err
	case outcome.Stopped == nil:
		outcome.Err = driver.Finish(context.WithoutCancel(ctx), last)
	case last.Phase.Final():
		// Finish would complain of the very kill that was asked for.
		_ = driver.Finish(context.WithoutCancel(ctx), last)
		outcome.Err = nil
	}
	return outcome
}

// watch reads statuses until there is no reason to stay. It closes started
// when the driver is no longer pending.
func (f Follower) watch(ctx context.Context, driver Driver, view *view, started chan<- struct{}) (Status, error) {
	last := Status{ID: driver.ID()}
	for {
		status, err := driver.Next(ctx)
		if err != nil {
			return last, err
		}
		if status.Phase != Pending && started != nil {
			close(started)
			started = nil
		}
		stay := !status.Phase.Final()
		if !f.Waits() {
			stay = driver.StockWaits(status)
		}
		if stay && f.Changed != nil && status.State != last.State {
			f.Changed(status)
		}
		view.show(status)
		if f.Logs {
			view.copyLog(ctx, status)
		}
		if last = status; !stay {
			return last, nil
		}
	}
}

// guard waits for a timeout or a signal, and kills the driver if it should.
func (f Follower) guard(ctx context.Context, driver Driver, started, ended <-chan struct{}) Outcome {
	stopped := f.awaitStop(ctx, started, ended)
	if stopped == nil || ctx.Err() != nil && !f.KillOnSignal {
		return Outcome{Stopped: stopped}
	}
	killing, cancel := context.WithTimeout(context.WithoutCancel(ctx), killPatience)
	defer cancel()
	if err := driver.Kill(killing); err != nil {
		return Outcome{Stopped: stopped, Err: fmt.Errorf("could not kill %s: %w", driver.ID(), err)}
	}
	select {
	case <-ended:
	case <-time.After(endPatience):
	}
	return Outcome{Stopped: stopped, Killed: true}
}

func (f Follower) awaitStop(ctx context.Context, started, ended <-chan struct{}) error {
	startTimeout, timeout := f.after(f.StartTimeout), f.after(f.Timeout)
	for {
		select {
		case <-started:
			started, startTimeout = nil, nil
		case <-startTimeout:
			return ErrStartTimeout
		case <-timeout:
			return ErrTimeout
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ended:
			return context.Cause(ctx) // A signal counts even if the watch ended first.
		}
	}
}

func (f Follower) after(limit time.Duration) <-chan time.Time {
	if limit == 0 {
		return nil
	}
	return time.After(time.Until(f.Start.Add(limit)))
}
