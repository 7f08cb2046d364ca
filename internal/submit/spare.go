package submit

import (
	"context"
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster/local"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/jvmopts"
	"github.com/firesteel-spark/firesteel/internal/machine"
	"github.com/firesteel-spark/firesteel/internal/spare"
	"github.com/firesteel-spark/firesteel/internal/warm"
	"github.com/firesteel-spark/firesteel/launcher"
)

const spareWaits = "a JVM was waiting for this job"

func findSlot(r Route, command *launcher.Command) (*spare.Slot, error) {
	return spare.Find(spare.Launch{Args: r.Args, Plan: r.Plan, Command: command, Options: jvmopts.Texts(r.JVMOptions)})
}

// foreseeSpare has a dry run report the spare, or why the job would start cold.
func foreseeSpare(r Route, command *launcher.Command) Route {
	if !r.Args.Firesteel.Spare {
		return r
	}
	slot, err := findSlot(r, command)
	if err == nil {
		err = slot.Check()
	}
	if err == nil {
		r.Name, r.Reason = Spare, "a JVM is waiting for this job"
	} else {
		r.Reason += "; it starts cold: " + err.Error()
	}
	return r
}

// startInSpare hands the job to a spare if one is waiting, or else says why it starts
// cold. In any case it leaves spares for the next runs. If the process is nil, nothing has run,
// and record has the JVM options that those spares need of a cold run.
func startInSpare(ctx context.Context, r Route, command *launcher.Command, streams local.Streams) (_ local.Process, record []string) {
	a := r.Args
	if !a.Firesteel.Spare || a.Action != args.Submit || a.Cluster() || passToShell(a, command) {
		return nil, nil
	}
	slot, err := findSlot(r, command)
	if err == nil {
		var job *spare.Job
		if job, err = slot.Start(ctx, streams.Merged); err == nil {
			return spareProcess{job, streams, func() { prepareSpares(r, slot, job.PID(), "") }}, nil
		}
		record = prepareSpares(r, slot, os.Getpid(), slot.ColdRecord())
	}
	if ctx.Err() == nil {
		r.Log.Printf("Firesteel starts this job cold: %s", diag.EscapeForLogScrapers(r.Redactor.Text(err.Error())))
	}
	return nil, record
}

// warnOfIdleSpareFlag is for cluster mode. A key in a file or FIRESTEEL_SPARE is
// meant for all jobs that it can serve, and so passes in silence.
func warnOfIdleSpareFlag(in Input) {
	if ours := in.Args.Firesteel; ours.Spare && in.Args.Cluster() && ours.Keys["spare"].Source.OnCommandLine() {
		yield(in, "spare", "in cluster mode the driver does not run on this machine")
	}
}

// A spareProcess is a job in a spare, as a local.Process.
type spareProcess struct {
	*spare.Job
	streams     local.Streams
	prepareNext func()
}

func (p spareProcess) Wait() syscall.WaitStatus {
	var preparing sync.WaitGroup
	defer preparing.Wait()
	preparing.Go(p.prepareNext)
	return p.Job.Wait(p.streams.Stdin, p.streams.Stdout, p.streams.Stderr)
}

// passToShell asks for a spare in the spark-submit that the Python shell will run,
// if this is that shell. It uses keys, since that may be stock's, which rejects our flags.
func passToShell(a *args.Arguments, command *launcher.Command) bool {
	if a.Wrapper != args.PySparkShell {
		return false
	}
	const variable = "PYSPARK_SUBMIT_ARGS"
	command.Env[variable] = fmt.Sprintf("--conf spark.firesteel.spare=true --conf spark.firesteel.spareIdle=%dms %s",
		a.Firesteel.SpareIdle.Milliseconds(), command.Env[variable])
	return true
}

// prepareSpares leaves spares that give way to the process job. If they need a first archive,
// it returns the options with which a JVM records its classes in the file coldRecord, if any.
func prepareSpares(r Route, slot *spare.Slot, job int, coldRecord string) (record []string) {
	config, java := spare.Config{Idle: r.Args.Firesteel.SpareIdle, Job: job}, slot.Java()
	if !r.Args.Firesteel.NoArchive {
		java, config.Archive = warm.ApplyOrPlan(launchOf(r.Input, java))
	}
	if coldRecord != "" && config.Archive != nil && config.Archive.IsFirst() {
		config.ColdRecord, record = coldRecord, config.Archive.RecordOptions(coldRecord)
	}
	var err error
	config.Program, config.Args, err = machine.Shell(r.Args.Host).UnderLimits(java.Args)
	// The job does not depend on this, and its output has to be a cold run's.
	if err != nil || slot.Prepare(r.Parent.Executable, config) != nil {
		return nil
	}
	return record
}
