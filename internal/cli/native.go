package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"runtime/debug"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/launcher"
)

// exitTimeout is the status of timeout(1).
const exitTimeout = 124

// A nativeJob is a submission, --status or --kill that a client has accepted.
type nativeJob struct {
	Client   cluster.Client
	Prepared cluster.Prepared
	// Plan is nil for --status and --kill.
	Plan             *launcher.Plan
	StatusID, KillID string
	Options          cluster.Options
	JSON             bool
	Stdout           io.Writer
	Log              *sparklog.Logger
}

// runNative returns the exit status, and an error if one is still to be
// printed. After a *diag.NeedsJVM nothing has been submitted.
func runNative(job nativeJob) (exit int, err error) {
	defer job.Client.Close()
	ctx, stop := untilSignal()
	defer stop()
	start := time.Now()
	limited, cancel := job.Options.Limit(ctx, start)
	defer cancel()

	var driver cluster.Driver
	switch {
	case job.Plan != nil:
		if driver, err = job.Prepared.Submit(limited); err == nil {
			job.report(cluster.Status{ID: driver.ID(), State: submitted}, nil)
		}
	case job.KillID != "":
		return job.kill(ctx, limited, start)
	case job.Options.Waits():
		driver, err = job.Client.Attach(limited, job.StatusID)
	default:
		return job.status(limited)
	}
	if err != nil {
		return job.failed(limited, err)
	}
	outcome := job.follow(ctx, driver, start)
	exit, err = job.judge(outcome)
	job.report(outcome.Last, &exit)
	return exit, err
}

// submitted is the state of a driver of which only the id is known.
const submitted = "SUBMITTED"

func (job nativeJob) status(ctx context.Context) (int, error) {
	statuses, err := job.Client.Status(ctx, job.StatusID)
	for _, status := range statuses {
		if status.Phase.Final() {
			job.report(status, new(status.Verdict()))
		} else {
			job.report(status, nil)
		}
	}
	return job.failed(ctx, err)
}

// kill waits, if asked to, until the drivers have ended, in whatever way.
func (job nativeJob) kill(ctx, limited context.Context, start time.Time) (int, error) {
	statuses, err := job.Client.Kill(limited, job.KillID)
	for _, status := range statuses {
		if job.Options.Waits() && !status.Phase.Final() {
			driver, err := job.Client.Attach(limited, status.ID)
			if err != nil {
				return job.failed(limited, err)
			}
			outcome := job.follow(ctx, driver, start)
			if status = outcome.Last; !status.Phase.Final() {
				return job.judge(outcome)
			}
		}
		job.report(status, nil)
	}
	return job.failed(limited, err)
}

func (job nativeJob) follow(ctx context.Context, driver cluster.Driver, start time.Time) cluster.Outcome {
	if job.Options.Waits() {
		// A wait can last for days, and its heap is tiny: collecting often costs nothing.
		debug.SetGCPercent(25)
	}
	follower := cluster.Follower{Options: job.Options, Start: start, Log: job.Log, DriverLog: job.Stdout}
	if job.JSON {
		follower.DriverLog = job.Log
		reported := job.Plan != nil
		follower.Changed = func(status cluster.Status) {
			if !reported || status.State != submitted {
				job.report(status, nil)
			}
			reported = false
		}
	}
	outcome := follower.Follow(ctx, driver)
	if outcome.Last.State == "" {
		outcome.Last.State = submitted
	}
	return outcome
}

// judge turns the end of a wait into an exit status.
func (job nativeJob) judge(outcome cluster.Outcome) (int, error) {
	last := outcome.Last
	switch {
	case outcome.Stopped != nil:
		job.explainStop(outcome)
		return stopStatus(outcome.Stopped), outcome.Err
	case !job.Options.Waits() || last.Phase == cluster.Succeeded:
		return job.failed(context.Background(), outcome.Err)
	case !last.Phase.Final():
		job.adviseReattach(last.ID)
		exit, err := job.failed(context.Background(), outcome.Err)
		return max(exit, 1), err
	}
	if last.Reason != "" {
		last.Reason = ": " + last.Reason
	}
	job.Log.Printf("error: %s ended as %s%s", last.ID, last.State, last.Reason)
	_, err := job.failed(context.Background(), outcome.Err)
	return last.Verdict(), err
}

func (job nativeJob) explainStop(outcome cluster.Outcome) {
	switch id := outcome.Last.ID; {
	case outcome.Killed && outcome.Last.Phase.Final():
		job.Log.Printf("error: killed %s: %v", id, outcome.Stopped)
	case outcome.Killed:
		job.Log.Printf("error: asked the cluster to kill %s: %v", id, outcome.Stopped)
	case job.Options != cluster.Options{} && !outcome.Last.Phase.Final():
		job.Log.Printf("error: stopped waiting for %s: %v", id, outcome.Stopped)
		job.adviseReattach(id)
	}
}

func (job nativeJob) adviseReattach(id string) {
	job.Log.Printf("hint: it may still be running; follow it with --status %s --wait, or end it with --kill %[1]s", id)
}

// failed returns the exit status for a client's error, which may be nil.
func (job nativeJob) failed(ctx context.Context, err error) (int, error) {
	if err == nil {
		return 0, nil
	}
	if cause := context.Cause(ctx); cause != nil {
		job.Log.Printf("error: gave up: %v", cause)
		if !errors.Is(err, cluster.ErrOutcomeUnknown) {
			err = nil
		}
		return stopStatus(cause), err
	}
	if logged, ok := errors.AsType[*cluster.Logged](err); ok {
		if job.Options.Waits() || job.JSON {
			return max(logged.Exit, 1), nil
		}
		return logged.Exit, nil
	}
	return 1, err
}

func stopStatus(cause error) int {
	if sig, ok := errors.AsType[signalled](cause); ok {
		return 128 + int(sig)
	}
	return exitTimeout
}

// report prints one line of --json.
func (job nativeJob) report(status cluster.Status, exit *int) {
	if !job.JSON {
		return
	}
	line := struct {
		ID       string `json:"id"`
		State    string `json:"state"`
		URL      string `json:"url"`
		ExitCode *int   `json:"exitCode,omitempty"`
	}{status.ID, status.State, status.URL, exit}
	job.Log.Live("")
	encoder := json.NewEncoder(job.Stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(line) // The submission goes on without its reader.
}
