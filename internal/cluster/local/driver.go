// Package local makes a JVM on this machine a cluster.Driver, so that the one
// loop that follows drivers also times it out and reports on it.
package local

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/proctree"
)

// A Process is a JVM that has started: a child, or a job in a spare.
type Process interface {
	PID() int
	// Signal sends a signal to the JVM. With group, a JVM that has a process
	// group of its own shares the signal with its children.
	Signal(sig syscall.Signal, group bool)
	// Wait is called once. It returns when the JVM has ended and its output has been passed on.
	Wait() syscall.WaitStatus
}

// Streams are those of a Process.
type Streams struct {
	Stdin          *os.File
	Stdout, Stderr io.Writer
	// Merged is true if Stdout and Stderr lead to one reader, who must see them in order.
	Merged bool
}

// stopGrace is how long a JVM has to end after SIGTERM. It runs its shutdown hooks then.
const stopGrace = 10 * time.Second

// A Driver follows a Process. Its id is the PID.
type Driver struct {
	process Process
	// handle still means this process after its PID has passed to another.
	handle    *os.Process
	announced bool

	// exited is closed when status is set. ended is closed after that, when no
	// kill is under way.
	exited, ended chan struct{}
	status        syscall.WaitStatus
	// killing is used up by a kill or by the exit, whichever comes first.
	killing sync.Once
	killed  bool
}

// NewDriver begins to wait for a process.
func NewDriver(process Process) *Driver {
	handle, _ := os.FindProcess(process.PID()) // It never fails on Unix.
	d := &Driver{process: process, handle: handle, exited: make(chan struct{}), ended: make(chan struct{})}
	go func() {
		d.status = process.Wait()
		close(d.exited)
		d.killing.Do(func() {})
		close(d.ended)
	}()
	return d
}

// ID implements cluster.Driver.
func (d *Driver) ID() string { return strconv.Itoa(d.process.PID()) }

// Next implements cluster.Driver. The first status is always Running.
func (d *Driver) Next(ctx context.Context) (cluster.Status, error) {
	if !d.announced {
		d.announced = true
		return d.running(), nil
	}
	select {
	case <-d.ended:
		return d.final(), nil
	case <-ctx.Done():
		return d.running(), context.Cause(ctx)
	}
}

// Probe implements cluster.Driver.
func (d *Driver) Probe(context.Context) (cluster.Status, error) {
	select {
	case <-d.ended:
		return d.final(), nil
	default:
		return d.running(), nil
	}
}

func (d *Driver) running() cluster.Status {
	return cluster.Status{ID: d.ID(), State: "RUNNING", Phase: cluster.Running}
}

// final has the exit status as a shell gives it. A JVM that was killed has not
// succeeded, whatever status it has chosen.
func (d *Driver) final() cluster.Status {
	status := cluster.Status{ID: d.ID(), State: "FAILED", Phase: cluster.Failed, ExitCode: d.status.ExitStatus()}
	if d.status.Signaled() {
		status.ExitCode = 128 + int(d.status.Signal())
	}
	if d.killed {
		status.State, status.Phase = "KILLED", cluster.Killed
	} else if status.ExitCode == 0 {
		status.State, status.Phase = "FINISHED", cluster.Succeeded
	}
	return status
}

// Signal is the signal that has ended the process, or 0. It is for after the end.
func (d *Driver) Signal() syscall.Signal {
	if d.status.Signaled() {
		return d.status.Signal()
	}
	return 0
}

// Kill sends SIGTERM, and goes on to kill what is left after stopGrace. A JVM
// that is told to end leaves its Python running.
func (d *Driver) Kill(context.Context) error {
	go d.killing.Do(func() {
		d.killed = true
		tree := proctree.Tree(d.handle)
		_ = d.handle.Signal(syscall.SIGTERM) // It may have ended.
		select {
		case <-d.exited:
		case <-time.After(stopGrace):
		}
		proctree.KillAll(tree)
	})
	return nil
}

// Await returns the last status. If ctx ends first, it kills the process.
func (d *Driver) Await(ctx context.Context) cluster.Status {
	defer context.AfterFunc(ctx, func() { _ = d.Kill(ctx) })()
	<-d.ended
	return d.final()
}

// Logs implements cluster.Driver. The process writes to its streams by itself.
func (d *Driver) Logs(context.Context, io.Writer, cluster.Status) error { return nil }

// Tail implements cluster.Driver. Nothing is kept of the output.
func (d *Driver) Tail(context.Context, io.Writer, int) error { return errors.ErrUnsupported }

// StockWaits implements cluster.Driver. With stock, the caller's process is the driver.
func (d *Driver) StockWaits(status cluster.Status) bool { return !status.Phase.Final() }

// Finish implements cluster.Driver. The process has had the last word.
func (d *Driver) Finish(context.Context, cluster.Status) error { return nil }
