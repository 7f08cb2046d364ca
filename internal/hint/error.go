// Package hint attaches advice to errors. Stock's wording stays in the error,
// since callers match on it, and the advice follows on a "hint:" line.
package hint

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// Wrap returns err with advice attached.
func Wrap(err error, format string, a ...any) error {
	return hinted{err, fmt.Sprintf(format, a...)}
}

// Of returns the advice attached to err, outermost first.
func Of(err error) []string {
	var hints []string
	for h := (hinted{}); errors.As(err, &h); err = h.error {
		hints = append(hints, h.hint)
	}
	return hints
}
