package cluster

import (
	"context"
	"io"
	"iter"
)

// A Lister is a Client that can list the user's jobs.
type Lister interface {
	// List yields them as the server sends them, page by page where it has
	// pages, and logs nothing. An error is the last thing yielded.
	List(ctx context.Context, filter Filter) iter.Seq2[Status, error]
}

// A Filter narrows a List. Its zero value lets all pass.
type Filter struct {
	// RunID is the value of --run-id.
	RunID string
	// Phases lets a client ask the server for less. The engine filters again.
	Phases []Phase
}

// A Tailer is a Driver that can print the end of its log.
type Tailer interface {
	// Tail copies at most that many last lines of each of the driver's
	// streams, and does not follow them.
	Tail(ctx context.Context, w io.Writer, lines int) error
}
