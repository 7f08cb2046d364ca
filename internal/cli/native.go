package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
)

// runNative returns the exit status. With a *diag.NeedsJVM nothing has been
// submitted or printed.
func (in invocation) runNative(ctx context.Context) (int, *diag.NeedsJVM) {
	ctx, stop := untilSignal(ctx)
	defer stop()
	var driver cluster.Driver
	var err error
	switch {
	case in.Args.Action == args.Submit:
		driver, err = in.Submit(ctx)
	case in.Args.Action == args.Kill:
		return in.kill(ctx), nil
	case in.Options.Waits():
		driver, err = in.Attach(ctx, in.Args.Operand)
	default:
		return in.status(ctx), nil
	}
	if needs, ok := errors.AsType[*diag.NeedsJVM](err); ok && ctx.Err() == nil {
		return 0, needs
	} else if err != nil {
		return in.fail(err), nil
	}
	return in.stayWith(ctx, driver), nil
}

// stayWith reports on a driver for as long as there is reason to, and returns the exit status.
func (in invocation) stayWith(ctx context.Context, driver cluster.Driver) int {
	if in.Args.Action == args.Submit {
		in.printLine(in.lineOf(cluster.Status{ID: driver.ID(), State: submitted}))
	}
	return in.conclude(in.follow(ctx, driver))
}

func (in invocation) conclude(outcome cluster.Outcome) int {
	exit, line := in.judge(outcome), in.lineOf(outcome.Last)
	line.ExitCode, line.MayBeRunning = &exit, exit != 0 && outcome.MayBeRunning()
	if err := errors.Join(outcome.Stopped, outcome.Err); err != nil {
		line.Error = in.Redactor.Text(err.Error())
	}
	in.printLine(line)
	return exit
}

// submitted is the state of a driver of which only the id is known.
const submitted = "SUBMITTED"

func (in invocation) status(ctx context.Context) int {
	statuses, err := in.Status(ctx)
	for _, status := range statuses {
		line := in.lineOf(status)
		if status.Phase.Final() {
			line.ExitCode = new(status.Verdict())
		}
		in.printLine(line)
		if in.Args.Firesteel.Tail != nil && err == nil && status.Phase != cluster.Pending && status.Phase != cluster.Gone {
			err = in.Tail(ctx, status.ID, !in.JSON())
		}
	}
	if len(statuses) > 0 {
		return in.explain(err)
	}
	return in.fail(err)
}

// kill waits, if asked to, until the drivers have ended, in whatever way.
func (in invocation) kill(ctx context.Context) int {
	statuses, err := in.Kill(ctx)
	for _, status := range statuses {
		if in.Options.Waits() && !status.Phase.Final() {
			driver, err := in.Attach(ctx, status.ID)
			if err != nil {
				return in.fail(err)
			}
			outcome := in.follow(ctx, driver)
			if status = outcome.Last; !status.Phase.Final() {
				return in.conclude(outcome)
			}
		}
		in.printLine(in.lineOf(status))
	}
	return in.fail(err)
}

func (in invocation) follow(ctx context.Context, driver cluster.Driver) cluster.Outcome {
	if in.Options.Waits() {
		// A wait can last for days, and its heap is tiny: collecting often costs nothing.
		debug.SetGCPercent(25)
	}
	printed := in.Args.Action == args.Submit
	outcome := in.Follow(ctx, driver, !in.Args.Firesteel.JSON, func(status cluster.Status) {
		if !printed || status.State != submitted {
			in.printLine(in.lineOf(status))
		}
		printed = false
	})
	outcome.Last.State = cmp.Or(outcome.Last.State, submitted)
	return outcome
}
