package spare

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

func jvmAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// warmUpNice is the least nice value of the warm-up.
const warmUpNice = 10

// nice undoes the system call's encoding of the value.
func nice() int {
	priority, _ := syscall.Getpriority(syscall.PRIO_PROCESS, 0)
	return 20 - priority
}

// lowerThreadPriority cannot be undone without privileges, and so is only for
// the warm-up's thread. The threads that it starts inherit the priority.
func lowerThreadPriority(id int) {
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, id, max(nice(), warmUpNice))
}

// Where Linux shares the processors among sessions, a thread's priority counts
// only within its session. That has a priority of its own, which can be raised again.
func lowerSessionPriority() { setSessionNice(warmUpNice) }

func restoreSessionPriority() { setSessionNice(0) }

func setSessionNice(value int) {
	text := []byte(strconv.Itoa(value))
	// The kernel allows ten changes a second, for the whole machine.
	for tries := 0; tries < 20 && errors.Is(os.WriteFile("/proc/self/autogroup", text, 0), syscall.EAGAIN); tries++ {
		time.Sleep(50 * time.Millisecond)
	}
}
