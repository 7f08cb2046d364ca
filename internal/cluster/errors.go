package cluster

import "errors"

// ErrOutcomeUnknown is wrapped by the error of a submission that the cluster
// may or may not have accepted. Submitting again could run the job twice.
var ErrOutcomeUnknown = errors.New("outcome unknown")
