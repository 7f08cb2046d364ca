// Package proctree finds and ends the descendants of a process. A process group
// would be simpler, but a child in a group of its own cannot prompt on the
// terminal, and outlives a Ctrl-C or a scheduler's kill of our group.
package proctree

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// Kill ends a process and its descendants.
func Kill(process *os.Process) error {
	// Stopped, it starts no more children and reaps none, so their ids stay theirs.
	if err := process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	KillAll(Children(process))
	return process.Kill()
}

// KillAll ends those of the processes that are left, and their descendants.
func KillAll(processes []*os.Process) {
	for _, process := range processes {
		_ = Kill(process) // It may have ended.
	}
}

// Tree returns a process and its descendants, parents first. Call it before
// anything that may end one of them, since an orphan cannot be traced.
func Tree(root *os.Process) []*os.Process {
	tree := []*os.Process{root}
	for _, child := range Children(root) {
		tree = append(tree, Tree(child)...)
	}
	return tree
}

// Children returns handles that stay valid after the parent has ended.
func Children(parent *os.Process) (children []*os.Process) {
	for _, pid := range childIDs(parent.Pid) {
		if child, err := os.FindProcess(pid); err == nil {
			children = append(children, child)
		}
	}
	return children
}

func childIDs(parent int) (pids []int) {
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
