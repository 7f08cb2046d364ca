package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/go-multierror"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cli/lint"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
	"github.com/firesteel-spark/firesteel/internal/submit"
)

// printError prints each problem in the form that stock gives it. Kyuubi and
// Airflow look for the words "Exception in thread" to find the cause of a failure.
func (in invocation) printError(err error) {
	problems := []error{err}
	if many, ok := errors.AsType[*multierror.Error](err); ok {
		problems = many.Errors
	}
	for _, problem := range problems {
		prefix := `Exception in thread "main" org.apache.spark.SparkException:`
		if _, ok := errors.AsType[*args.UsageError](problem); ok {
			prefix = "Error:"
		}
		in.log.Printf("%s %s", prefix, redact.URLs(problem.Error()))
		in.printHints(diag.Hints(problem))
	}
}

func (in invocation) printHints(hints []string) {
	for _, text := range hints {
		in.log.Printf("hint: %s", diag.EscapeForLogScrapers(redact.URLs(text)))
	}
}

// advise names the slips in a command line that stock would let pass.
// The choice is nil if it did not get that far.
func (in invocation) advise(a *args.Arguments, choice *submit.Choice) {
	// A shell calls spark-submit again.
	if a.Action != args.Submit || a.ViaShell() && choice != nil && !a.Firesteel.DryRun {
		return
	}
	in.printHints(slices.Concat(lint.Script(a.Host), lint.Find(a)))
	if choice != nil && choice.Route != submit.Native {
		in.printHints(lint.Java(a.Host))
	}
}

// warnIgnored prints what SparkSubmit would have, had it run.
func (in invocation) warnIgnored(a *args.Arguments) {
	for _, key := range slices.Sorted(maps.Keys(a.Ignored)) {
		in.log.Printf("Warning: Ignoring non-Spark config property: %s", key)
	}
}
