package env

import (
	"context"
	"os/exec"
	"time"

	"github.com/firesteel-spark/firesteel/internal/proctree"
)

// command returns a command that runs in the Host's directory and environment,
// and is killed with its descendants when ctx ends.
func (h *Host) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Dir, h.Vars.List(), time.Second
	cmd.Cancel = func() error { return proctree.Kill(cmd.Process) }
	return cmd
}
