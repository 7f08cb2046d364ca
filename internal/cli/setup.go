package cli

import "github.com/firesteel-spark/firesteel/args"

// setUp carries out --doctor, --install, --uninstall and --completion.
func (in invocation) setUp(*args.Arguments) int {
	return in.fail(&args.UsageError{Message: "This action is not built."})
}
