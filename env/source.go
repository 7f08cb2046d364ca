package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// ScriptExit is the error of a spark-env.sh that ended its shell. Stock then
// exits with the same status, even 0.
type ScriptExit struct {
	Script string
	Status int
}

func (e *ScriptExit) Error() string {
	return fmt.Sprintf("%s exited with status %d", e.Script, e.Status)
}

// limitOptions are the options of ulimit that every bash has.
const limitOptions = "c d f l n s t u v"

// sourceScript reports, on descriptor 3 and separated by NULs: the limits before
// and after the script, the working directory, and the environment. The script
// does not get the descriptor, which a background job would keep open.
const sourceScript = `
_limits() { local o; umask; for o in ` + limitOptions + `; do ulimit -H -$o; ulimit -S -$o; done; printf '\0'; }
_limits >&3
_script=$1; shift
set -a
. "$_script" 3>&-
set +aeu
{ _limits; printf '%s\0' "$PWD"; exec /usr/bin/env -0; } >&3
`

func (h *Host) source(ctx context.Context, script string, p Process) error {
	bash, err := h.Bash()
	if err != nil {
		return fmt.Errorf("%s needs bash: %w", script, err)
	}
	report, reportEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	cmd := h.command(ctx, bash, "--norc", "-c", sourceScript, h.Home+"/bin/spark-class", script)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = p.Stdout, p.Stderr, []*os.File{reportEnd}
	err = cmd.Start()
	reportEnd.Close()
	if err != nil {
		return fmt.Errorf("%s: %w", script, cmp.Or(context.Cause(ctx), err))
	}
	fields := make(chan []string, 1)
	go func() {
		out, _ := io.ReadAll(report) // A short report counts as an exit, below.
		fields <- strings.Split(string(out), "\x00")
	}()
	if err := cmd.Wait(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return fmt.Errorf("%s: %w", script, cmp.Or(context.Cause(ctx), err))
	}
	// What bash wrote is in the pipe by now, but a background job may hold a copy of it.
	_ = report.SetReadDeadline(time.Now().Add(time.Second))
	reported := <-fields
	if len(reported) < 4 {
		return &ScriptExit{Script: script, Status: cmd.ProcessState.ExitCode()}
	}
	h.Limits = changedLimits(strings.Fields(reported[0]), strings.Fields(reported[1]))
	h.Vars = ParseVars(reported[3:])
	return h.enter(reported[2])
}

// Bash finds the shell that Spark's scripts run in.
func (h *Host) Bash() (string, error) {
	path, err := h.LookPath("bash")
	if errors.Is(err, exec.ErrNotFound) {
		return h.LookPath("/bin/bash")
	}
	return path, err
}

// changedLimits compares two reports: a umask, then hard and soft limits.
func changedLimits(before, after []string) []string {
	options := strings.Fields(limitOptions)
	if len(before) != 1+2*len(options) || len(after) != len(before) {
		return nil
	}
	var commands []string
	if before[0] != after[0] {
		commands = append(commands, "umask "+after[0])
	}
	for i, option := range options {
		if hard, soft := 2*i+1, 2*i+2; before[hard] != after[hard] || before[soft] != after[soft] {
			commands = append(commands, fmt.Sprintf("ulimit -%s %s; ulimit -S -%[1]s %[3]s", option, after[hard], after[soft]))
		}
	}
	return commands
}
