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

// ErrWithdrawn is the cause of a context that ends because nobody waits for the job
// any more. A request that is cut short by it says nothing about the server.
var ErrWithdrawn = errors.New("the submission is no longer followed")

// Logged is a failure that a client has already logged in stock's words. Exit is
// stock's status after it. If that is 0, Firesteel's is 1.
type Logged struct {
	Err  error
	Exit int
}

func (e *Logged) Error() string { return e.Err.Error() }

func (e *Logged) Unwrap() error { return e.Err }

// The kinds of failure that a caller may want to tell apart. Mark adds one to an error.
var (
	// ErrAlreadyExists means that another job has the driver's name or the run id.
	ErrAlreadyExists = errors.New("already exists")
	// ErrRetryable means that the request had no effect, and failed for a reason
	// that may pass: no connection, no leader, or a server that is overloaded.
	ErrRetryable = errors.New("worth retrying")
)

// Mark returns err, with its text unchanged, such that errors.Is finds kind in it.
func Mark(err, kind error) error { return marked{err, kind} }

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() error        { return m.error }
func (m marked) Is(target error) bool { return target == m.kind }
