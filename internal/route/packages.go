package route

import (
	"context"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/sparklog"
	"github.com/firesteel-spark/firesteel/launcher"
)

// prepare makes the plan.
func (c *Choice) prepare(_ context.Context, a *args.Arguments, _ *sparklog.Logger) (err error) {
	c.Plan, err = launcher.Prepare(a, c.PackageJars...)
	return err
}

// SubmitCommand is the command of the jvm route.
func (c *Choice) SubmitCommand(a *args.Arguments) (*launcher.Command, error) {
	return launcher.SubmitCommand(a)
}
