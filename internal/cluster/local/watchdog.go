package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/firesteel-spark/firesteel/internal/proctree"
)

// The names under which this program runs itself again: as a watchdog, and as a
// child that tells the watchdog its PID before it becomes the JVM.
const (
	WatchdogName = "firesteel-watchdog"
	ChildName    = "firesteel-child"
)

// A watchdog is a process that kills a child, and its descendants, if this
// process dies first. No handler runs on SIGKILL, which is what Airflow sends,
// and macOS has no signal for a parent's death. But the end of a process closes
// its pipes, on every system.
type watchdog struct {
	cmd  *exec.Cmd
	pipe *os.File
}

// startWatched starts cmd. The child names itself to the watchdog, since this
// process could be killed before it got to do that.
func startWatched(cmd *exec.Cmd, self string) (*watchdog, error) {
	stdin, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	// In a group of its own, it survives a signal that ends this process but not the JVM.
	w := &watchdog{&exec.Cmd{Path: self, Args: []string{WatchdogName}, Env: []string{}, Dir: "/", Stdin: stdin, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}, pipe}
	if err := w.cmd.Start(); err != nil {
		pipe.Close()
		return nil, fmt.Errorf("starting the process that ends the JVM if this one is killed: %w", err)
	}
	// A copy is inherited under its own number, and so displaces none that the caller has passed on.
	inherited, err := syscall.Dup(int(pipe.Fd()))
	if err == nil {
		defer syscall.Close(inherited)
		cmd.Path, cmd.Args = self, append([]string{ChildName, strconv.Itoa(inherited), cmd.Path}, cmd.Args...)
		err = cmd.Start()
	}
	if err != nil {
		w.dismiss()
	}
	return w, err
}

func (w *watchdog) dismiss() {
	_ = w.cmd.Process.Kill() // It may have been killed already.
	_ = w.cmd.Wait()
	w.pipe.Close()
}

// Watch is the main function of a watchdog. It reads a PID, and kills that
// process when there is no more to read.
func Watch(stdin io.Reader) {
	var pid int
	parent, _ := os.FindProcess(os.Getppid()) // It never fails on Unix.
	if _, err := fmt.Fscanln(stdin, &pid); err != nil || pid <= 1 {
		return
	}
	child, _ := os.FindProcess(pid)
	_, _ = io.Copy(io.Discard, stdin)
	tree := proctree.Tree(child)
	// Killing stops each process first, and the kernel hangs up on a group with a stopped
	// process when the parent's last thread ends. The pipe closes before that, and
	// Getppid changes before it too. Only a parent that has been reaped has surely gone.
	for deadline := time.Now().Add(time.Second); parent.Signal(syscall.Signal(0)) == nil && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	proctree.KillAll(tree)
}

// BecomeChild is the main function of a child. Its arguments are the watchdog's
// pipe, a program and that program's words. It returns only if that cannot be run.
func BecomeChild(args, environ []string) error {
	if len(args) < 3 {
		return errors.New("too few arguments")
	}
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	pipe := os.NewFile(uintptr(fd), "watchdog")
	fmt.Fprintln(pipe, os.Getpid())
	pipe.Close()
	return &fs.PathError{Op: "exec", Path: args[1], Err: syscall.Exec(args[1], args[2:], environ)}
}
