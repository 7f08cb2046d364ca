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
		if driver, err = in.Submit(ctx); err == nil {
			in.printLine(lineOf(cluster.Status{ID: driver.ID(), State: submitted}))
		}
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
	outcome := in.follow(ctx, driver)
	line := lineOf(outcome.Last)
	line.ExitCode = new(in.judge(outcome))
	line.MayBeRunning = *line.ExitCode != 0 && outcome.MayBeRunning()
	in.printLine(line)
	return *line.ExitCode, nil
}

// submitted is the state of a driver of which only the id is known.
const submitted = "SUBMITTED"

func (in invocation) status(ctx context.Context) int {
	statuses, err := in.Status(ctx)
	for _, status := range statuses {
		line := lineOf(status)
		if status.Phase.Final() {
			line.ExitCode = new(status.Verdict())
		}
		in.printLine(line)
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
				return in.judge(outcome)
			}
		}
		in.printLine(lineOf(status))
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
			in.printLine(lineOf(status))
		}
		printed = false
	})
	outcome.Last.State = cmp.Or(outcome.Last.State, submitted)
	return outcome
}
