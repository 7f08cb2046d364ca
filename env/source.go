package env

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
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

// source takes on what a script does to its shell, with every variable exported.
func (h *Host) source(ctx context.Context, script string) error {
	// If the file cannot be read here, bash says why.
	if text, err := fileutil.ReadFile(ctx, script); err == nil {
		if vars, ok := applyAssignments(string(text), h.Vars); ok {
			h.Vars = vars
			return nil
		}
	}
	return h.runInBash(ctx, script, `set -a; . "$_input"`, script)
}

// limitOptions are the options of ulimit that every bash has.
const limitOptions = "c d f l n s t u v"

// reportScript runs a command, and reports on descriptor 3, each followed by a
// NUL: the limits before and after it, the working directory, and every variable.
// The command does not get the descriptor, which a background job would keep open.
const reportScript = `
_limits() { local o; umask; for o in ` + limitOptions + `; do ulimit -H -$o; ulimit -S -$o; done; printf '\0'; }
_limits >&3
_input=$1; shift
%COMMAND% 3>&-
set +aeu
{ _limits; printf '%s\0' "$PWD"; exec /usr/bin/env -0; } >&3
`

// runInBash runs a command that finds input in $_input, and takes on the
// variables, directory and limits that it leaves. Errors name the script.
func (h *Host) runInBash(ctx context.Context, script, command, input string) error {
	report, status, err := h.bashReport(ctx, strings.Replace(reportScript, "%COMMAND%", command, 1), input)
	if err != nil {
		return fmt.Errorf("%s: %w", script, cmp.Or(context.Cause(ctx), err))
	}
	const limitsBefore, limitsAfter, dir, firstVariable = 0, 1, 2, 3
	fields := strings.Split(report, "\x00")
	if len(fields) <= firstVariable {
		return &ScriptExit{Script: script, Status: status}
	}
	vars := ParseVars(fields[firstVariable:])
	if status != 0 || len(vars) == 0 || !strings.HasSuffix(report, "\x00") {
		return diag.Hint(fmt.Errorf("%s: the environment that it leaves cannot be read: /usr/bin/env -0 ended with status %d", script, status),
			"no program can start with a variable over 128 KiB, and every variable that spark-env.sh sets is exported: unset a large one at its end")
	}
	h.Limits = slices.Concat(h.Limits, changedLimits(strings.Fields(fields[limitsBefore]), strings.Fields(fields[limitsAfter])))
	h.Vars = vars
	return h.enter(fields[dir])
}

// bashReport returns what a program for bash writes on descriptor 3, and its exit status.
func (h *Host) bashReport(ctx context.Context, program, argument string) (report string, status int, err error) {
	bash, err := h.Bash()
	if err != nil {
		return "", 0, fmt.Errorf("needs bash: %w", err)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", 0, err
	}
	defer reader.Close()
	cmd := h.command(ctx, bash, "--norc", "-c", program, h.Home+"/bin/spark-class", argument)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = h.stdout, h.stderr, []*os.File{writer}
	err = cmd.Start()
	writer.Close()
	if err != nil {
		return "", 0, err
	}
	read := make(chan []byte, 1)
	go func() {
		out, _ := io.ReadAll(reader) // The caller checks that the report is whole.
		read <- out
	}()
	if err := cmd.Wait(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return "", 0, err
	}
	// What bash wrote is in the pipe by now, but a background job may hold a copy of it.
	_ = reader.SetReadDeadline(time.Now().Add(time.Second))
	return string(<-read), cmd.ProcessState.ExitCode(), nil
}

// Bash finds the shell that Spark's scripts run in.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) Bash() (string, error) { return h.lookPathOr("bash", "/bin/bash") }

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
