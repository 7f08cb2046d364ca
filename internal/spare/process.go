package spare

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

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
