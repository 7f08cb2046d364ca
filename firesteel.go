// Package firesteel submits Spark jobs in cluster mode from a Go program, to a
// standalone master, YARN or Kubernetes. It never starts a JVM.
//
// Everything here is safe for concurrent use, and nothing reads or changes the
// state of the process.
package firesteel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/internal/submit"
)

// A Request is a call of spark-submit.
type Request struct {
	// Args is the command line, without the program's name.
	Args []string
	// Env is the whole environment, as os.Environ returns it.
	Env []string
	// Dir is the absolute directory that relative paths start from.
	Dir string
	// Log receives what spark-submit would print. It may be nil. If requests
	// share one, it must be safe for concurrent use.
	Log io.Writer
}

// Submit returns as soon as the cluster has accepted the job. ctx bounds only
// that step. After an error there is no job, unless it is ErrOutcomeUnknown.
func Submit(ctx context.Context, r Request) (*Submission, error) {
	start := time.Now()
	call, err := r.open(ctx, args.Submit)
	if err != nil {
		return nil, public(err)
	}
	limited, cancel := call.options.Limit(ctx, start)
	defer cancel()
	driver, err := call.Prepared.Submit(limited)
	if err != nil {
		call.Client.Close()
		if cause := context.Cause(limited); cause != nil && !errors.Is(err, cause) {
			err = fmt.Errorf("%w: %w", cause, err)
		}
		return nil, public(err)
	}
	return follow(call, driver, start), nil
}

// Status returns the state of a submission. r.Args needs only --master and the
// settings that reach the cluster; the Request that submitted will do.
func Status(ctx context.Context, r Request, id string) (State, error) {
	call, err := r.open(ctx, args.Status, "--status="+id)
	if err != nil {
		return State{}, public(err)
	}
	defer call.Client.Close()
	statuses, err := call.Client.Status(ctx, id)
	switch {
	case len(statuses) > 1:
		return State{}, fmt.Errorf("%s matches %d submissions", id, len(statuses))
	case len(statuses) == 1:
		return stateOf(statuses[0]), nil
	case err != nil:
		return State{}, public(err)
	default:
		return State{ID: id, Phase: Unknown}, nil
	}
}

// Kill asks the cluster to kill a submission. r is as for Status.
func Kill(ctx context.Context, r Request, id string) error {
	call, err := r.open(ctx, args.Kill, "--kill="+id)
	if err != nil {
		return public(err)
	}
	defer call.Client.Close()
	_, err = call.Client.Kill(ctx, id)
	return public(err)
}

// A call is a request that a native client has accepted.
type call struct {
	*submit.Choice
	options cluster.Options
	log     *sparklog.Logger
}

func (r Request) open(ctx context.Context, action args.Action, flags ...string) (call, error) {
	if !filepath.IsAbs(r.Dir) {
		return call{}, fmt.Errorf("Request.Dir is %q, which is not an absolute path", r.Dir)
	}
	log := sparklog.New(cmp.Or(r.Log, io.Discard), false)
	a, err := submit.Load(env.Process{Environ: r.Env, Dir: r.Dir, Stdout: log, Stderr: log}, append(flags, r.Args...))
	if err != nil {
		return call{}, err
	}
	ours := &a.Firesteel
	switch {
	case a.Action != action:
		return call{}, errors.New("Request.Args asks for another action than the function that was called")
	case ours.DryRun || ours.JSON || ours.Warm || ours.KillOnSignal && !ours.Keys["killOnSignal"].FromFile():
		return call{}, errors.New("--dry-run, --json, --warm and --kill-on-signal are only for the command line")
	case ours.Route == submit.JVM || ours.Route == submit.Direct && !ours.Keys["route"].FromFile():
		return call{}, diag.Refuse("%s asks for it", ours.Name("route"))
	}
	ours.Route, ours.KillOnSignal = submit.Native, false
	choice, err := submit.Choose(ctx, a, log)
	return call{choice, submit.Options(a), log}, err
}
