// Package cluster is what the native clients have in common: their interface,
// and the one loop that waits for a driver, times out and cancels.
package cluster

import (
	"context"
	"io"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/launcher"
)

// Target is what a client is made from. Making a client has no side effect.
type Target struct {
	Host *env.Host
	// Master is the master URL.
	Master string
	// Conf is the plan's configuration, or for --status and --kill the merged
	// settings. It has no spark.firesteel.* keys, and is not to be changed.
	Conf map[string]string
	// Settings are the spark.firesteel.* keys, without that prefix.
	Settings map[string]string
	Log      *sparklog.Logger
}

// A Client speaks to one cluster manager, and logs what stock would log.
type Client interface {
	// Accept returns a *NeedsJVM naming the first thing in the plan that the
	// client cannot honour. It only reads local files. For --status and
	// --kill, which have no plan, it is given nil.
	Accept(plan *launcher.Plan) error
	// Submit hands an accepted plan to the cluster and returns as soon as the
	// driver has an id. If it fails or ctx ends, nothing is left behind,
	// unless the error is ErrOutcomeUnknown.
	Submit(ctx context.Context, plan *launcher.Plan) (Driver, error)
	// Attach returns the driver of an earlier submission.
	Attach(ctx context.Context, id string) (Driver, error)
	// Status is --status. Only a Kubernetes glob gives more than one result.
	Status(ctx context.Context, id string) ([]Status, error)
	// Kill is --kill. It returns what it asked the cluster to kill.
	Kill(ctx context.Context, id string) ([]Status, error)
	// Close releases connections. It does not affect submissions.
	Close() error
}

// A Renderer is a Client that can show what it would send, for --dry-run.
type Renderer interface {
	Render(w io.Writer, plan *launcher.Plan) error
}

// A Driver is one submission.
type Driver interface {
	// ID is what --status and --kill take.
	ID() string
	// Next returns the driver's status: at once on the first call, and later
	// when it may have changed, after a poll interval or a watch event. It
	// logs stock's lines, and rides out faults that pass.
	Next(ctx context.Context) (Status, error)
	// Kill may be called while Next is blocked.
	Kill(ctx context.Context) error
	// Logs copies to w what the driver has logged since the last call. It is
	// never called concurrently with Next.
	Logs(ctx context.Context, w io.Writer) error
	// StockWaits reports whether stock, given no flag of ours, would stay
	// after seeing this status. It alone decides then, even in a final phase.
	StockWaits(Status) bool
	// Finish is called once, after the last Logs, with the last status. It
	// prints stock's closing lines and cleans up as stock does. An error means
	// that stock would exit with status 1, or with that of a *Logged. It is not
	// called if the wait is cut short and the driver is not seen to end.
	Finish(ctx context.Context, last Status) error
}

// Phase is a driver's state in words that all cluster managers share.
type Phase int

// The phases. Those from Succeeded on are final.
const (
	Pending Phase = iota
	Running
	Succeeded
	Failed
	Killed
	// Gone means that the cluster does not know the id.
	Gone
)

// Final reports whether the driver has ended.
func (p Phase) Final() bool { return p >= Succeeded }

// Status is a driver at one moment.
type Status struct {
	ID string
	// State is the cluster manager's own word, such as ACCEPTED.
	State string
	Phase Phase
	// URL is a page about the driver, if there is one.
	URL string
	// ExitCode is the driver's own exit status, or 0 if it is not reported.
	ExitCode int
	// Reason says in one line why the driver is not starting, or why it failed.
	Reason string
}
