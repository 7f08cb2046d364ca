// Measure runs a command and writes its wall time, CPU time and peak memory to
// a file. A child's peak counts its parent's memory at the moment of exec, so
// the parent has to be a program as small as this one.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	state := cmd.ProcessState
	if state == nil {
		log.Fatal(err)
	}
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	figures := fmt.Appendf(nil, "%d %d %d", wall, state.UserTime()+state.SystemTime(), peak)
	if err := os.WriteFile(os.Args[1], figures, 0o600); err != nil {
		log.Fatal(err)
	}
	os.Exit(state.ExitCode())
}
