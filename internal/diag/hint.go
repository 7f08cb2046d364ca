// Package diag has what explains a failure: hints, and the error that sends a
// job to the jvm route. Stock's wording stays in an error, since callers match
// on it, and the advice follows on a "hint:" line.
package diag

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// Hint returns err with advice attached.
func Hint(err error, format string, a ...any) error {
	return hinted{err, fmt.Sprintf(format, a...)}
}

// Hints returns the advice attached to err, outermost first.
func Hints(err error) []string {
	var hints []string
	for h := (hinted{}); errors.As(err, &h); err = h.error {
		hints = append(hints, h.hint)
	}
	return hints
}
