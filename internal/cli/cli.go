// Package cli is the two commands: it reads the process's arguments and
// environment, carries out the action, prints, and returns the exit status.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/cli/lint"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/internal/submit"
	"github.com/firesteel-spark/firesteel/launcher"
)

// An invocation is one run of either command.
type invocation struct {
	stdout io.Writer
	// log is standard error.
	log *sparklog.Logger
}

func newInvocation() invocation {
	terminal := term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	return invocation{stdout: os.Stdout, log: sparklog.New(os.Stderr, terminal)}
}

// SparkSubmit runs spark-submit. It does not return if the process becomes a JVM.
func SparkSubmit() int {
	// --install copies whichever program is running to that name.
	if filepath.Base(os.Args[0]) == "spark-class" {
		return SparkClass()
	}
	return newInvocation().submit(os.Args[1:])
}

// SparkClass runs spark-class, which returns only if it fails or submits.
func SparkClass() int {
	in, argv := newInvocation(), os.Args[1:]
	switch {
	case len(argv) == 0:
		return in.fail(&args.UsageError{Message: "Not enough arguments: missing class name."})
	case argv[0] == launcher.SubmitClass:
		return in.submit(argv[1:])
	case setUpFlag(argv) != "":
		return in.submit(argv)
	}
	host, err := env.Load(thisProcess())
	if err != nil {
		return in.fail(err)
	}
	in.printHints(append(lint.Script(host), lint.Java(host)...))
	var command *launcher.Command
	if release.Profiled(host.Version, host.Vars) {
		if command, err = launcher.ClassCommand(host, argv[0], argv[1:]); err == nil {
			in.announce(host, nil, command)
		}
	} else {
		command, err = launcher.InstalledCommand(host, argv[0], argv[1:], in.log)
	}
	if err != nil {
		return in.fail(err)
	}
	return in.exec(host, command)
}

func (in invocation) submit(argv []string) int {
	a, err := submit.Load(forSetUp(thisProcess(), argv), argv)
	if a == nil {
		return in.fail(err)
	}
	if len(argv) == 0 {
		in.help(a)
		return 255
	}
	if err != nil {
		defer in.advise(a, nil)
		return in.fail(err)
	}
	switch a.Action {
	case args.Help, args.Usage:
		return in.usage(a)
	case args.Version:
		return in.version(a)
	case args.Doctor, args.Install, args.Uninstall, args.Completion:
		return in.setUp(a)
	}
	choice, err := submit.Choose(context.Background(), a, in.log)
	if err != nil {
		defer in.advise(a, nil)
		return in.fail(err)
	}
	in.advise(a, choice)
	if a.Firesteel.DryRun {
		return in.dryRun(a, choice)
	}
	return in.run(a, choice)
}

// fail prints an error and returns stock's exit status for it. A nil error is success.
func (in invocation) fail(err error) int {
	if exit, ok := errors.AsType[*env.ScriptExit](err); ok {
		return exit.Status
	}
	if err == nil {
		return 0
	}
	in.printError(err)
	return 1
}
