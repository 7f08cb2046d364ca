package maven

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

// ErrNoDefaults is the *diag.NeedsJVM of a search that lacked the default
// repositories, because there is no Spark home to take their addresses from.
var ErrNoDefaults = diag.Refuse("only an installed Spark knows the default repositories")

var (
	errAbsent      = errors.New("not there")
	errDenied      = errors.New("access denied")
	errRejected    = errors.New("request rejected")
	errUnreachable = errors.New("unreachable")
	errTransfer    = errors.New("transfer failed")
	errChecksum    = errors.New("wrong checksum")
	errDamaged     = errors.New("damaged")
	errUnwritable  = errors.New("cannot write to the Ivy home")
)

// A notFound is the error of a file that no repository could supply.
type notFound struct{ attempts []attempt }

type attempt struct {
	address string
	err     error
}

// failed is false if the repository answered that it will not supply the file.
// Many answer 401 or 403 for a file that they do not have.
func (a attempt) failed() bool {
	return !errors.Is(a.err, errAbsent) && !errors.Is(a.err, errDenied) && !errors.Is(a.err, errRejected)
}

func (e *notFound) Error() string {
	var text strings.Builder
	text.WriteString("not found")
	for _, a := range e.attempts {
		fmt.Fprintf(&text, "\n    tried %s: %v", a.address, a.err)
	}
	return text.String()
}

func (e *notFound) Unwrap() []error {
	errs := make([]error, len(e.attempts))
	for i, a := range e.attempts {
		errs[i] = a.err
	}
	return errs
}

func absentEverywhere(err error) bool {
	e, ok := errors.AsType[*notFound](err)
	return ok && !slices.ContainsFunc(e.attempts, attempt.failed)
}

// explain adds the way out to an error.
func explain(err error, s *store) error {
	handOver, ok := errors.AsType[*diag.NeedsJVM](err)
	switch {
	case ok:
		return handOver
	case errors.Is(err, errUnwritable):
		return diag.Hint(err, "name a folder that you can write to with --conf spark.jars.ivy=DIR")
	case errors.Is(err, errChecksum) && s.settings == nil:
		return diag.Hint(err, "if the repository's checksum is at fault, --conf spark.firesteel.resolver=ivy resolves without checking")
	case errors.Is(err, errAbsent) && s.lacksDefaults():
		return ErrNoDefaults
	case errors.Is(err, errDenied) && s.settings != nil:
		return diag.Hint(err, "%s needs <credentials> with the server's host and realm", s.settings.path)
	case errors.Is(err, errDenied):
		return diag.Hint(err, "credentials go in the address: --repositories https://USER:PASSWORD@HOST/PATH")
	case errors.Is(err, errAbsent):
		return diag.Hint(err, "check the coordinate, or add the repository that has it with --repositories")
	}
	return err
}

func needsJVM(err error) bool {
	_, ok := errors.AsType[*diag.NeedsJVM](err)
	return ok
}
