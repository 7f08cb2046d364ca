//go:build !linux

package spare

import "syscall"

func jvmAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Here a nice value is the whole process's and cannot be taken back, so the job
// would be left with it. The warm-up has the caller's priority.

func lowerThreadPriority(int) {}
func lowerSessionPriority()   {}
func restoreSessionPriority() {}
