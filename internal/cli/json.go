package cli

import (
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// A line is one line of --json, as docs/schema.json describes it. Fields are only ever added.
type line struct {
	ID       string `json:"id"`
	State    string `json:"state"`
	URL      string `json:"url"`
	ExitCode *int   `json:"exitCode,omitempty"`
	// MayBeRunning marks a failure that left a driver neither seen to end nor killed.
	MayBeRunning bool      `json:"mayBeRunning,omitempty"`
	Phase        string    `json:"phase"`
	Name         string    `json:"name,omitempty"`
	AppID        string    `json:"appId,omitempty"`
	Submitted    time.Time `json:"submitted,omitzero"`
	Reason       string    `json:"reason,omitempty"`
	Error        string    `json:"error,omitempty"`
}

func (in invocation) lineOf(status cluster.Status) line {
	l := line{
		ID: status.ID, State: status.State, URL: status.URL, Phase: status.Phase.String(),
		Name: status.Name, AppID: status.AppID, Submitted: status.Submitted.UTC(), Reason: status.Reason,
	}
	if l.Name == "" && in.Plan != nil {
		l.Name = in.Redactor.Text(in.Plan.Conf["spark.app.name"])
	}
	return l
}

// failureLine is the last line of a run that got no status from the cluster.
func (in invocation) failureLine(err error, exit int) line {
	status := cluster.Status{Phase: cluster.Failed}
	unknown := errors.Is(err, cluster.ErrOutcomeUnknown)
	if in.Args != nil && in.Args.Action != args.Submit {
		status = cluster.Status{ID: in.Redactor.Text(in.Args.Operand), Phase: cluster.Gone}
	} else if unknown {
		status.Phase = cluster.Gone
	}
	l := in.lineOf(status)
	l.ExitCode, l.MayBeRunning, l.Error = &exit, unknown, in.Redactor.Text(err.Error())
	return l
}

// printLine prints nothing without --json.
func (in invocation) printLine(l line) {
	if in.JSON() {
		in.Log.Live("")
		_ = newEncoder(in.Stdout).Encode(l) // The submission goes on without its reader.
	}
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
