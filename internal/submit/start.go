package submit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/local"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/explain"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A Run is a Route that has been taken.
type Run struct {
	// Route may be another than the one that was prepared.
	Route
	// Driver is the job, wherever it runs. If it is nil, the caller is to become Exec.
	Driver cluster.Driver
	Exec   *launcher.Command
	// Process is set if the driver is a JVM on this machine. It is to get the caller's signals.
	Process local.Process

	// analyzer reads along with the output of Process, under --explain.
	analyzer *explain.Analyzer
}

// Execs reports whether Start is sure to return a command to become, and soon.
func (r Route) Execs() bool {
	ours := r.Args.Firesteel
	return r.Name != Native && !r.Supervised && !ours.Spare && !ours.Warm
}

// Start submits the job, or starts its JVM. ctx bounds only that. After an error
// there is no job, unless the error is cluster.ErrOutcomeUnknown.
func Start(ctx context.Context, r Route) (run Run, err error) {
	if r.Name == Native {
		driver, err := submitNative(ctx, r)
		needs, ok := errors.AsType[*diag.NeedsJVM](err)
		if !ok || ctx.Err() != nil {
			return following(r, driver, err)
		}
		if r, err = fallBack(ctx, r, needs.Reason); err != nil {
			return Run{Route: r}, err
		}
	}
	if r.Fallback {
		r.Log.Printf("Firesteel takes the jvm route: %s", diag.EscapeForLogScrapers(r.Redactor.Text(r.Reason)))
	}
	var delegation cluster.Delegation
	if r.Supervised && r.Args.Cluster() {
		if r, delegation, err = delegate(ctx, r); err != nil {
			return Run{Route: r}, err
		}
	}
	if r.amendments, err = uploadForJVM(ctx, r.Job); err != nil {
		return Run{Route: r}, err
	}
	settings, err := prestage(ctx, r)
	// The JVM would present a key that the KDC has refused again, and a few such logins lock an account.
	switch err = cmp.Or(r.logins.Failure(), err); {
	case err != nil:
		return Run{Route: r}, err
	case delegation != nil:
		driver, err := submitByStock(ctx, r, delegation, settings)
		return following(r, driver, err)
	case r.Args.Firesteel.Warm:
		return startRecording(r)
	}
	command, err := commandOf(r, settings)
	if err != nil {
		return Run{Route: r}, err
	}
	return startHere(ctx, r, command)
}

// following returns the Run of a driver on a cluster.
func following(r Route, driver cluster.Driver, err error) (Run, error) {
	if err != nil {
		return Run{Route: r}, err
	}
	r.Log.KeepLastID(driver.ID())
	return Run{Route: r, Driver: driver}, nil
}

// startHere runs a command in a spare or as a child, or else leaves it to the caller.
func startHere(ctx context.Context, r Route, command *launcher.Command) (Run, error) {
	run := Run{Route: r}
	streams := run.driverStreams()
	limited, cancel := cluster.Options{Timeout: r.Options.Timeout}.Limit(ctx, r.Start)
	defer cancel()
	process, record := startInSpare(limited, r, command, streams)
	if process != nil {
		run.Name, run.Reason = Spare, spareWaits
		return run.of(process), nil
	}
	command.Args = slices.Insert(command.Args, 1, record...)
	if command = coldCommand(r, command); !r.Supervised {
		return Run{Route: r, Exec: command}, stopped(ctx, context.Cause(ctx))
	}
	child, err := startChild(limited, r.Input, command, streams)
	if err != nil {
		return run, stopped(limited, err)
	}
	return run.of(child), nil
}

func (run Run) of(process local.Process) Run {
	run.Process, run.Driver = process, local.NewDriver(process)
	return run
}

// driverStreams returns the streams of a driver on this machine, and sets up the analyzer that reads along.
func (run *Run) driverStreams() local.Streams {
	s := local.Streams{Stdin: run.Parent.Stdin, Stdout: run.Parent.Stdout, Stderr: run.Parent.Stderr, Merged: run.merged || run.JSON}
	if run.JSON {
		s.Stdout = s.Stderr
	}
	if explainsHere(run.Args) {
		run.analyzer = newAnalyzer(run.Job, true)
		if s.Merged {
			s.Stderr = io.MultiWriter(run.analyzer.Stream("the driver's output"), s.Stderr)
			s.Stdout = s.Stderr
		} else {
			s.Stdout = io.MultiWriter(run.analyzer.Stream("stdout"), s.Stdout)
			s.Stderr = io.MultiWriter(run.analyzer.Stream("stderr"), s.Stderr)
		}
	}
	return s
}

func startChild(ctx context.Context, in Input, command *launcher.Command, streams local.Streams) (local.Process, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return local.StartChild(in.Args.Host, command, streams, in.Parent.Executable)
}
