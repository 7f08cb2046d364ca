package cli

import (
	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/route"
	"github.com/firesteel-spark/firesteel/launcher"
)

// withArchive returns the command with the class archive that --warm made for it, if any.
func withArchive(_ *args.Arguments, _ *route.Choice, command *launcher.Command) *launcher.Command {
	return command
}

// warm runs the job and records a class archive.
func (in invocation) warm(*args.Arguments, *route.Choice, *launcher.Command) int {
	return in.fail(&args.UsageError{Message: "--warm is not built."})
}
