package submit

import (
	"context"
	"errors"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// Follow stays with a driver for as long as there is reason to. The end of ctx
// stands for a signal. changed, which may be nil, is told of each state but the last.
func Follow(ctx context.Context, run Run, changed func(cluster.Status)) Outcome {
	ending, release := cluster.Options{Timeout: run.Options.Timeout}.Limit(ctx, run.Start)
	// What is printed after the wait must not block for good either, so only ctx releases this.
	context.AfterFunc(ctx, release)
	if run.Options.Waits() {
		run.streams.limit(ending)
	}
	log := run.jobLog(run.Driver.ID())
	defer log.Close()
	follower := cluster.Follower{Options: run.Options, Start: run.Start, Log: run.Log, DriverLog: log}
	if run.Process != nil {
		// It has started, and speaks for itself.
		follower.Options, follower.Silent = cluster.Options{Wait: true, Timeout: run.Options.Timeout}, true
	}
	var stalls stallWatch
	follower.Changed = func(status cluster.Status) {
		if stalls.latest.Store(&status); changed != nil {
			changed(run.masked(status))
		}
	}
	watching, stop := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	if witness, ok := run.Driver.(cluster.Witness); ok {
		watchers.Go(func() { stalls.run(watching, run.Output, witness) })
	}
	wait := follower.Follow(ctx, run.Driver)
	stop(cluster.ErrWithdrawn)
	watchers.Wait()

	outcome := judge(run, wait)
	if errors.Is(wait.Stopped, cluster.ErrTimeout) || errors.Is(wait.Stopped, cluster.ErrStartTimeout) {
		outcome.Explanation = stalls.found.Load()
	} else {
		outcome.Explanation = explainFailure(ctx, run, outcome)
	}
	return outcome
}
