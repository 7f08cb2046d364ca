// Package lint finds the mistakes that stock lets pass in silence, or reports
// in a way that hides their cause. Each gets a hint with the cause and the fix.
// A correct command line gets none, so a check errs on the side of silence.
package lint

import (
	"fmt"
	"slices"

	"github.com/firesteel-spark/firesteel/args"
)

// maxHints keeps a generated file from burying the job's own output.
const maxHints = 20

type finder struct {
	*args.Arguments
	hints []string
}

func (f *finder) hint(format string, a ...any) { f.hints = append(f.hints, fmt.Sprintf(format, a...)) }

// Find returns the hints for a submission's command line and files.
func Find(a *args.Arguments) []string {
	f := &finder{Arguments: a}
	f.strayWords()
	f.lateFlags()
	f.repeatedFlags()
	f.memory()
	f.droppedSettings()
	f.values()
	f.misspeltKeys()
	f.skippedDefaults()
	f.backslashes()
	slices.Sort(f.hints)
	return slices.Compact(f.hints[:min(len(f.hints), maxHints)])
}
