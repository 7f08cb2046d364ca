package env

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// command returns a command that runs in the Host's directory and environment,
// and is killed with its descendants when ctx ends.
//
// It stays in our process group: in one of its own it could not prompt on the
// terminal, and would outlive a Ctrl-C or a scheduler's kill of the group.
func (h *Host) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Dir, h.Vars.List(), time.Second
	cmd.Cancel = func() error {
		// Stopped, it starts no more children and reaps none, so their ids stay theirs.
		if err := cmd.Process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		killDescendants(cmd.Process.Pid)
		return cmd.Process.Kill()
	}
	return cmd
}

func killDescendants(pid int) {
	for _, child := range children(pid) {
		if syscall.Kill(child, syscall.SIGSTOP) == nil {
			killDescendants(child)
			_ = syscall.Kill(child, syscall.SIGKILL) // It may have ended.
		}
	}
}

func children(parent int) (pids []int) {
	if runtime.GOOS != "linux" {
		out, _ := exec.Command("/usr/bin/pgrep", "-P", strconv.Itoa(parent)).Output() // It fails if there are none.
		for field := range strings.FieldsSeq(string(out)) {
			if pid, err := strconv.Atoi(field); err == nil {
				pids = append(pids, pid)
			}
		}
		return pids
	}
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		status, _ := os.ReadFile(file) // The process may have ended.
		pid, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if err == nil && bytes.Contains(status, []byte("\nPPid:\t"+strconv.Itoa(parent)+"\n")) {
			pids = append(pids, pid)
		}
	}
	return pids
}
