package firesteel

import (
	"context"
	"iter"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/submit"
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
	// JobName is the job's name, and AppID Spark's id for it, where the cluster tells them.
	JobName, AppID string
	// Submitted is when the cluster took the job, or zero.
	Submitted time.Time
	// Reused is true if nothing was submitted, since this job had the run id.
	Reused bool
}

func stateOf(s cluster.Status) State {
	return State{
		ID: s.ID, Phase: Phase(s.Phase.String()), Name: s.State, URL: s.URL, ExitCode: s.ExitCode, Reason: s.Reason,
		JobName: s.Name, AppID: s.AppID, Submitted: s.Submitted, Reused: s.Reused,
	}
}

// A Submission follows an accepted job until it ends or Close is called. In
// that time it enforces --start-timeout and --timeout, and copies --logs.
type Submission struct {
	run  submit.Run
	stop context.CancelCauseFunc
	// outcome is set before done is closed.
	outcome submit.Outcome
	done    chan struct{}

	mu sync.Mutex
	// states are all so far. changed is closed, and replaced, when one is added.
	states  []State
	changed chan struct{}
}

func follow(run submit.Run) *Submission {
	ctx, stop := context.WithCancelCause(context.Background())
	s := &Submission{run: run, stop: stop, done: make(chan struct{}), changed: make(chan struct{})}
	go func() {
		defer close(s.done)
		defer stop(nil)
		defer run.Close()
		s.outcome = submit.Follow(ctx, run, s.record)
		s.record(s.outcome.Last)
	}()
	return s
}

func (s *Submission) record(status cluster.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.states); status.State != "" && (n == 0 || s.states[n-1].Name != status.State) {
		s.states = append(s.states, stateOf(status))
		close(s.changed)
		s.changed = make(chan struct{})
	}
}

// States yields each state that the job has been seen in, from the first, and
// then the new ones as they come. It ends when Wait would return, which then
// tells why. Any number of goroutines may range over it, each at its own pace.
func (s *Submission) States(ctx context.Context) iter.Seq[State] {
	return func(yield func(State) bool) {
		for seen, ended := 0, false; ; {
			s.mu.Lock()
			states, changed := s.states, s.changed
			s.mu.Unlock()
			for ; seen < len(states); seen++ {
				if !yield(states[seen]) {
					return
				}
			}
			if ended {
				return
			}
			select {
			case <-changed:
			case <-s.done:
				ended = true
			case <-ctx.Done():
				return
			}
		}
	}
}

// ID is what Status and Kill take.
func (s *Submission) ID() string { return s.run.Driver.ID() }

// Wait returns the job's last state, and an error unless the job succeeded: a
// *JobError if it failed. If ctx ends first, the job goes on and Wait may be called again.
func (s *Submission) Wait(ctx context.Context) (State, error) {
	select {
	case <-ctx.Done():
		return State{ID: s.ID()}, ctx.Err()
	case <-s.done:
	}
	err := public(s.run.Output, s.outcome.Failure())
	if e := s.outcome.Explanation; e != nil {
		failure := &JobError{Cause: e.Cause, Reason: e.Reason, Remedy: e.Remedy, err: err}
		for _, evidence := range e.Evidence {
			failure.Evidence = append(failure.Evidence, Evidence(evidence))
		}
		err = failure
	}
	return stateOf(s.outcome.Last), err
}

// Kill asks the cluster to kill the job, if it has not ended. Wait then tells
// when it has. After Close, use the function Kill.
func (s *Submission) Kill(ctx context.Context) error {
	select {
	case <-s.done:
		if s.outcome.Last.Phase.Final() {
			return nil
		}
		return cluster.ErrWithdrawn
	default:
		return public(s.run.Output, s.run.Driver.Kill(ctx))
	}
}

// Close stops following the job, which goes on, and releases the connections.
func (s *Submission) Close() {
	s.stop(cluster.ErrWithdrawn)
	<-s.done
}
