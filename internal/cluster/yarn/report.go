package yarn

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// The states and final statuses that decide something.
const (
	running   = "RUNNING"
	finished  = "FINISHED"
	failed    = "FAILED"
	killed    = "KILLED"
	undefined = "UNDEFINED"
	// forgotten is our own state, for an id that the ResourceManager no longer knows.
	forgotten = "NOT_FOUND"
)

// A report is what the ResourceManager knows of an application.
type report struct {
	// state is YARN's view, and verdict the final status that the application gave itself.
	state, verdict                             string
	user, queue, host, url, diagnostics, token string
	port, started                              int64
	// attempt is the encoded id of the current attempt.
	attempt []byte
}

func decodeReport(fields wire.Fields) (report, error) {
	states := []string{1: "NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", running, finished, failed, killed}
	verdicts := []string{undefined, "SUCCEEDED", failed, killed, "ENDED"}
	state, verdict := uint64(fields.Int(8)), uint64(fields.Int(13))
	if state == 0 || state >= uint64(len(states)) || verdict >= uint64(len(verdicts)) {
		return report{}, fmt.Errorf("the ResourceManager reports an unknown state, %d with final status %d", state, verdict)
	}
	r := report{
		state: states[state], verdict: verdicts[verdict], attempt: fields.Bytes(16),
		user: fields.Text(2), queue: fields.Text(3), host: fields.Text(5), port: fields.Int(6),
		url: fields.Text(9), diagnostics: fields.Text(10), started: fields.Int(11),
	}
	if fields.Has(7) {
		token := fields.Message(7)
		r.token = fmt.Sprintf("Token { kind: %s, service: %s }", token.Text(3), token.Text(4))
	}
	return r, fields.Err()
}

// admitting reports whether the scheduler has yet to accept or reject the application.
func (r report) admitting() bool {
	return r.state == "NEW" || r.state == "NEW_SAVING" || r.state == "SUBMITTED"
}

// aborted reports whether YARN ended the application.
func (r report) aborted() bool { return r.state == failed || r.state == killed }

func (r report) ended() bool { return r.aborted() || r.state == finished || r.state == forgotten }

// details is stock's block of indented lines, followed by further pairs of name and value.
func (r report) details(more [][2]string) string {
	var block strings.Builder
	for _, line := range append([][2]string{
		{"client token", r.token},
		{"diagnostics", r.diagnostics},
		{"ApplicationMaster host", r.host},
		{"ApplicationMaster RPC port", strconv.FormatInt(r.port, 10)},
		{"queue", r.queue},
		{"start time", strconv.FormatInt(r.started, 10)},
		{"final status", r.verdict},
		{"tracking URL", r.url},
		{"user", r.user},
	}, more...) {
		fmt.Fprintf(&block, "\n\t %s: %s", line[0], cmp.Or(line[1], "N/A"))
	}
	return block.String()
}

func (r report) phase() cluster.Phase {
	switch {
	case r.state == forgotten:
		return cluster.Gone
	case r.state == running:
		return cluster.Running
	case !r.ended():
		return cluster.Pending
	case r.state == failed || r.verdict == failed:
		return cluster.Failed
	case r.state == killed || r.verdict == killed:
		return cluster.Killed
	case r.verdict == undefined:
		return cluster.Failed
	}
	return cluster.Succeeded
}

// exitCode finds how a Python or R program ended, or else the container of a JVM driver.
var exitCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:.*User application exited with (?:status )?|.*?exited with +exitCode: )(\d+)`)
})

func (r report) status(id appID) cluster.Status {
	status := cluster.Status{ID: id.String(), State: r.state, Phase: r.phase(), URL: r.url}
	line, _, _ := strings.Cut(strings.TrimSpace(r.diagnostics), "\n")
	switch status.Phase {
	case cluster.Pending:
		// Other diagnostics at this stage tell of ordinary progress.
		if _, why, stuck := strings.Cut(line, "is not yet activated."); stuck {
			status.Reason = strings.TrimSpace(why)
		}
	case cluster.Failed, cluster.Killed:
		status.Reason = line
		if match := exitCode().FindStringSubmatch(r.diagnostics); match != nil {
			status.ExitCode, _ = strconv.Atoi(match[1]) // Out of range, it is no exit status to Verdict either.
		}
	}
	return status
}
