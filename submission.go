package firesteel

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// A Phase is a state in words that all cluster managers share.
type Phase string

// The phases. Only Pending and Running can change.
const (
	Pending   Phase = "pending"
	Running   Phase = "running"
	Succeeded Phase = "succeeded"
	Failed    Phase = "failed"
	Killed    Phase = "killed"
	// Unknown means that the cluster does not know the id.
	Unknown Phase = "unknown"
)

// A State is a job's driver at one moment.
type State struct {
	ID    string
	Phase Phase
	// Name is the cluster manager's own word, such as ACCEPTED.
	Name string
	// URL is a page about the driver, if one is known.
	URL string
	// ExitCode is the driver's exit status, or 0 if the cluster does not report it.
	ExitCode int
	// Reason says why the driver is not starting, or why it failed.
	Reason string
}

func stateOf(s cluster.Status) State {
	phases := [...]Phase{
		cluster.Pending: Pending, cluster.Running: Running, cluster.Succeeded: Succeeded,
		cluster.Failed: Failed, cluster.Killed: Killed, cluster.Gone: Unknown,
	}
	return State{ID: s.ID, Phase: phases[s.Phase], Name: s.State, URL: s.URL, ExitCode: s.ExitCode, Reason: s.Reason}
}

// A Submission follows an accepted job until it ends or Close is called. In
// that time it enforces --start-timeout and --timeout, and copies --logs.
type Submission struct {
	driver cluster.Driver
	stop   context.CancelCauseFunc
	// outcome is set before done is closed.
	outcome cluster.Outcome
	done    chan struct{}
}

func follow(c call, driver cluster.Driver, start time.Time) *Submission {
	ctx, stop := context.WithCancelCause(context.Background())
	s := &Submission{driver: driver, stop: stop, done: make(chan struct{})}
	c.options.Wait = true
	go func() {
		defer close(s.done)
		defer c.Client.Close()
		s.outcome = cluster.Follower{Options: c.options, Start: start, Log: c.log, DriverLog: c.log}.Follow(ctx, driver)
	}()
	return s
}

// ID is what Status and Kill take.
func (s *Submission) ID() string { return s.driver.ID() }

// Wait returns the job's last state, and an error unless the job succeeded. If
// ctx ends first, the job goes on and Wait may be called again.
func (s *Submission) Wait(ctx context.Context) (State, error) {
	select {
	case <-ctx.Done():
		return State{ID: s.ID()}, ctx.Err()
	case <-s.done:
	}
	state := stateOf(s.outcome.Last)
	switch {
	case state.Phase == Succeeded:
		return state, nil
	case s.outcome.Stopped != nil || !s.outcome.Last.Phase.Final():
		return state, public(fmt.Errorf("%s: %w", state.ID, errors.Join(s.outcome.Stopped, s.outcome.Err)))
	case state.Reason != "":
		return state, fmt.Errorf("%s ended as %s: %s", state.ID, state.Name, state.Reason)
	default:
		return state, fmt.Errorf("%s ended as %s", state.ID, state.Name)
	}
}

var errClosed = errors.New("the submission is no longer followed")

// Kill asks the cluster to kill the job, if it has not ended. Wait then tells
// when it has. After Close, use the function Kill.
func (s *Submission) Kill(ctx context.Context) error {
	select {
	case <-s.done:
		if s.outcome.Last.Phase.Final() {
			return nil
		}
		return errClosed
	default:
		return public(s.driver.Kill(ctx))
	}
}

// Close stops following the job, which goes on, and releases the connections.
func (s *Submission) Close() {
	s.stop(errClosed)
	<-s.done
}
