package cli

import (
	"errors"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
	"github.com/firesteel-spark/firesteel/internal/submit"
	"github.com/firesteel-spark/firesteel/launcher"
)

// run takes the chosen route.
func (in invocation) run(a *args.Arguments, choice *submit.Choice) int {
	if choice.Route != submit.JVM {
		in.warnIgnored(a)
		if a.Verbose {
			report(in.log, a, choice.Plan)
		}
	}
	if choice.Route == submit.Native {
		exit, err := runNative(in.nativeJob(a, choice))
		needs, refused := errors.AsType[*diag.NeedsJVM](err)
		if !refused {
			in.fail(err)
			return exit
		}
		if err := choice.FallBack(a, needs.Reason); err != nil {
			return in.fail(err)
		}
	}
	if choice.Fallback {
		in.log.Printf("Firesteel takes the jvm route: %s", diag.EscapeForLogScrapers(redact.URLs(choice.Reason)))
	}
	command, err := in.command(a, choice)
	if err != nil {
		return in.fail(err)
	}
	if a.Firesteel.Warm {
		return in.warm(a, choice, command)
	}
	command = withArchive(a, choice, command)
	if a.Profiled() {
		in.announce(a.Host, args.Texts(a.Conf), command)
	}
	return in.exec(a.Host, command)
}

func (in invocation) nativeJob(a *args.Arguments, choice *submit.Choice) nativeJob {
	job := nativeJob{Client: choice.Client, Prepared: choice.Prepared, Plan: choice.Plan, Options: submit.Options(a), JSON: a.Firesteel.JSON, Stdout: in.stdout, Log: in.log}
	switch a.Action {
	case args.Status:
		job.StatusID = a.Operand
	case args.Kill:
		job.KillID = a.Operand
	}
	return job
}

// command returns the command of the jvm or the direct route.
func (in invocation) command(a *args.Arguments, choice *submit.Choice) (*launcher.Command, error) {
	switch {
	case !a.Profiled():
		return in.installedCommand(a)
	case choice.Route == submit.Direct:
		return launcher.DirectCommand(a, choice.Plan)
	default:
		return choice.SubmitCommand(a)
	}
}

func (in invocation) installedCommand(a *args.Arguments) (*launcher.Command, error) {
	words, err := launcher.StockWords(a)
	if err != nil {
		return nil, err
	}
	return launcher.InstalledCommand(a.Host, launcher.SubmitClass, words, in.log)
}

// execInstalled leaves the whole command line to the installed Spark.
func (in invocation) execInstalled(a *args.Arguments) int {
	command, err := in.installedCommand(a)
	if err != nil {
		return in.fail(err)
	}
	return in.exec(a.Host, command)
}
