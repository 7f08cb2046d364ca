package cluster

import "context"

// A Delegation is one run of stock's client.
type Delegation interface {
	// Settings are added to its command line. They make it leave as soon as the
	// job is accepted, and mark the job, since its log may not show the id.
	Settings() map[string]string
	// Find is called when it has ended, with the end of what it printed. It
	// returns nil and no error if it has submitted nothing. The Driver logs
	// what stock's client would have gone on to log, had it waited.
	Find(ctx context.Context, output string) (Driver, error)
}

// A Deducer is a Delegation that cannot mark its job, but can tell which it is
// once stock's client is known to have submitted it.
type Deducer interface {
	// Deduce takes the place of Find if that client exited with status 0.
	Deduce(ctx context.Context, output string) (Driver, error)
}
