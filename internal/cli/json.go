package cli

import (
	"encoding/json"
	"io"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// A line is one line of --json. Fields are only ever added.
type line struct {
	ID       string `json:"id"`
	State    string `json:"state"`
	URL      string `json:"url"`
	ExitCode *int   `json:"exitCode,omitempty"`
	// MayBeRunning marks a wait that failed with its driver neither seen to end nor killed.
	MayBeRunning bool `json:"mayBeRunning,omitempty"`
}

func lineOf(status cluster.Status) line {
	return line{ID: status.ID, State: status.State, URL: status.URL}
}

// printLine prints nothing without --json.
func (in invocation) printLine(l line) {
	if in.Args.Firesteel.JSON {
		in.Log.Live("")
		_ = newEncoder(in.Stdout).Encode(l) // The submission goes on without its reader.
	}
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
