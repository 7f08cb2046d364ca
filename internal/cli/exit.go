package cli

import (
	"errors"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/submit"
)

// exitTimeout is the status of timeout(1).
const exitTimeout = 124

// fail is explain for an error that ends the run, which --json reports too.
func (in invocation) fail(err error) int {
	exit := in.explain(err)
	if err != nil && in.JSON() {
		in.printLine(in.failureLine(err, exit))
	}
	return exit
}

// explain prints an error and returns the exit status for it, which is stock's
// where stock has one. A nil error is success.
func (in invocation) explain(err error) int {
	if err == nil {
		return 0
	}
	if stopped, ok := errors.AsType[*submit.Stopped](err); ok {
		in.Log.Printf("error: gave up: %v", stopped.Cause)
		if errors.Is(err, cluster.ErrOutcomeUnknown) {
			in.printError(stopped.Err)
		}
		return stopStatus(stopped.Cause)
	}
	if exit, ok := errors.AsType[*env.ScriptExit](err); ok {
		return exit.Status
	}
	if exit, ok := errors.AsType[childExit](err); ok {
		return int(exit)
	}
	if logged, ok := errors.AsType[*cluster.Logged](err); ok {
		if in.Options.Waits() || in.Args.Firesteel.JSON {
			return max(logged.Exit, 1)
		}
		return logged.Exit
	}
	in.printError(err)
	return 1
}

func stopStatus(cause error) int {
	if sig, ok := errors.AsType[signalled](cause); ok {
		return 128 + int(sig)
	}
	return exitTimeout
}

// judge explains the end of a wait, and returns the exit status for it.
func (in invocation) judge(outcome cluster.Outcome) int {
	last := outcome.Last
	switch {
	case outcome.Stopped != nil:
		in.explainStop(outcome)
		in.explain(outcome.Err)
		return stopStatus(outcome.Stopped)
	case !in.Options.Waits() || last.Phase == cluster.Succeeded:
		return in.explain(outcome.Err)
	case !last.Phase.Final():
		in.adviseReattach(last.ID)
		return max(in.explain(outcome.Err), 1)
	}
	if last.Reason != "" {
		last.Reason = ": " + last.Reason
	}
	in.Log.Printf("error: %s ended as %s%s", last.ID, last.State, last.Reason)
	in.explain(outcome.Err)
	return last.Verdict()
}

func (in invocation) explainStop(outcome cluster.Outcome) {
	switch id := outcome.Last.ID; {
	case outcome.Killed && outcome.Last.Phase.Final():
		in.Log.Printf("error: killed %s: %v", id, outcome.Stopped)
	case outcome.Killed:
		in.Log.Printf("error: asked the cluster to kill %s: %v", id, outcome.Stopped)
	case in.Options != cluster.Options{} && !outcome.Last.Phase.Final():
		in.Log.Printf("error: stopped waiting for %s: %v", id, outcome.Stopped)
		in.adviseReattach(id)
	}
}

func (in invocation) adviseReattach(id string) {
	in.Log.Printf("hint: it may still be running; follow it with --status %s --wait, or end it with --kill %[1]s", id)
}
