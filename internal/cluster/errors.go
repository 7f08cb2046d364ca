package cluster

import "errors"

// ErrOutcomeUnknown is wrapped by the error of a submission that the cluster
// may or may not have accepted. Submitting again could run the job twice.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// The errors of a submission that ran out of time, and was killed for it.
var (
	ErrStartTimeout = errors.New("not running within the start timeout")
	ErrTimeout      = errors.New("not finished within the timeout")
)

// Logged is a failure that a client has already logged in stock's words, and
// after which stock exits with a status of its own choosing, even 0.
type Logged struct {
	Err  error
	Exit int
}

func (e *Logged) Error() string { return e.Err.Error() }

func (e *Logged) Unwrap() error { return e.Err }
