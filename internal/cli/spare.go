package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/spare"
	"github.com/firesteel-spark/firesteel/launcher"
)

// spareRoute is the jvm route in a JVM that is running already.
const spareRoute = "spare"

func (in invocation) findSlot(command *launcher.Command) (*spare.Slot, error) {
	if in.Parent {
		return nil, errors.New("a spare does not serve --json or a flag that waits")
	}
	return spare.Find(spare.Launch{Args: in.Args, Plan: in.Plan, Command: command, Options: in.JVMOptions(), Process: inheritedState()})
}

// noteSpare has a dry run report the spare, or why the job would start cold.
func (in invocation) noteSpare(command *launcher.Command) {
	if !in.Args.Firesteel.Spare {
		return
	}
	slot, err := in.findSlot(command)
	if err == nil {
		err = slot.Check()
	}
	if err == nil {
		in.Route, in.Reason = spareRoute, "a JVM is waiting for this job"
	} else {
		in.Reason += "; it starts cold: " + err.Error()
	}
}

// runInSpare runs the job in a spare if one is waiting, and in any case leaves
// one for the next run. If served is false, nothing has run.
func (in invocation) runInSpare(command *launcher.Command) (exit int, served bool) {
	if !in.Args.Firesteel.Spare {
		return 0, false
	}
	slot, err := in.findSlot(command)
	if err != nil {
		in.passToShell(command)
		return 0, false
	}
	job, err := slot.Start(sameFile(os.Stdout, os.Stderr))
	if err != nil {
		in.prepareSpare(slot)
		return 0, false
	}
	defer forwardSignals(job)()
	prepared := make(chan struct{})
	go func() {
		defer close(prepared)
		in.prepareSpare(slot)
	}()
	status := job.Wait(os.Stdin, os.Stdout, os.Stderr)
	<-prepared
	if !status.Signaled() {
		return status.ExitStatus(), true
	}
	// Go's runtime would turn some signals into a stack trace and an exit status.
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", "ulimit -c 0; kill -" + strconv.Itoa(int(status.Signal())) + " $$"}, nil)
	return 128 + int(status.Signal()), true
}

// passToShell asks for a spare in the spark-submit that the Python shell will
// run. It uses keys, since that may be stock's, which rejects our flags.
func (in invocation) passToShell(command *launcher.Command) {
	if in.Args.Wrapper == args.PySparkShell {
		const variable = "PYSPARK_SUBMIT_ARGS"
		command.Env[variable] = fmt.Sprintf("--conf spark.firesteel.spare=true --conf spark.firesteel.spareIdle=%dms %s",
			in.Args.Firesteel.SpareIdle.Milliseconds(), command.Env[variable])
	}
}

func (in invocation) prepareSpare(slot *spare.Slot) {
	java := in.withArchive(&launcher.Command{Args: slot.Java(), Env: slot.Command.Env})
	program, words, err := underLimits(in.Args.Host, java)
	self, noSelf := os.Executable()
	if cmp.Or(err, noSelf) == nil {
		// The job does not depend on this, and its output has to be a cold run's.
		_ = slot.Prepare(self, spare.Order{Program: program, Args: words, Idle: in.Args.Firesteel.SpareIdle})
	}
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// forwardSignals passes this process's signals on to the job, until stop is called.
func forwardSignals(job *spare.Job) (stop func()) {
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGPIPE,
	} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	go func() {
		for sig := range signals {
			switch sig := sig.(syscall.Signal); sig {
			case syscall.SIGPIPE: // As in a JVM, a reader that has gone makes writes fail, and ends nothing.
			case syscall.SIGTSTP:
				job.Signal(syscall.SIGSTOP, true)
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			default:
				// A terminal sends Ctrl-C to a cold JVM's Python as well.
				job.Signal(sig, sig == syscall.SIGCONT || sig == syscall.SIGINT && !inBackground())
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// inheritedState describes what a JVM would inherit from this process and could
// not change, apart from the environment and the working directory.
func inheritedState() string {
	var state strings.Builder
	groups, _ := os.Getgroups()
	priority, _ := syscall.Getpriority(syscall.PRIO_PROCESS, 0)
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	fmt.Fprintln(&state, os.Geteuid(), os.Getegid(), groups, priority, umask, runtime.NumCPU(), signal.Ignored(syscall.SIGINT), signal.Ignored(syscall.SIGHUP))
	for _, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_CORE, unix.RLIMIT_CPU, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE, unix.RLIMIT_NOFILE, unix.RLIMIT_NPROC, unix.RLIMIT_STACK} {
		var limit unix.Rlimit
		_ = unix.Getrlimit(resource, &limit)
		fmt.Fprintln(&state, limit)
	}
	// Containers may share a /tmp. Other systems than Linux have none of these.
	cgroup, _ := os.ReadFile("/proc/self/cgroup")
	state.Write(cgroup)
	for _, namespace := range []string{"mnt", "net", "pid", "user"} {
		id, _ := os.Readlink("/proc/self/ns/" + namespace)
		state.WriteString(id)
	}
	return state.String()
}

// keepSpare is the process that looks after a spare.
func keepSpare() int {
	self, err := os.Executable()
	if err != nil || spare.Keep(self, os.Args[1:], os.Stdin) != nil {
		return 1
	}
	return 0
}

// stopSpares carries out --stop-spares.
func (in invocation) stopSpares(host *env.Host) error {
	_, err := fmt.Fprintf(in.Stdout, "Spare JVMs stopped: %d\n", spare.StopAll(spare.Dir(host)))
	return err
}
