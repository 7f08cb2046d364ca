package submit

import (
	"context"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// Follow waits for a driver as the options say. Its log goes to Stdout or to
// Log. changed, which may be nil, is told of each state but the last.
func (c *Call) Follow(ctx context.Context, driver cluster.Driver, toStdout bool, changed func(cluster.Status)) cluster.Outcome {
	ending, release := cluster.Options{Timeout: c.Options.Timeout}.Limit(ctx, c.request.Start)
	// What is printed after the wait must not block for good either, so only ctx releases this.
	context.AfterFunc(ctx, release)
	if c.Options.Waits() {
		c.streams.limit(ending)
	}
	follower := cluster.Follower{Options: c.Options, Start: c.request.Start, Log: c.Log, DriverLog: driverLog{c, toStdout}}
	if changed != nil {
		follower.Changed = func(status cluster.Status) { changed(c.masked(status)) }
	}
	outcome := follower.Follow(ctx, driver)
	outcome.Last = c.masked(outcome.Last)
	return outcome
}

// driverLog masks only the secrets that are known, since the log is the user's own text.
type driverLog struct {
	*Call
	toStdout bool
}

func (w driverLog) Write(lines []byte) (_ int, err error) {
	if text := w.Redactor.Known(string(lines)); w.toStdout {
		_, err = w.Stdout.Write([]byte(text))
	} else {
		err = w.Log.Verbatim(text)
	}
	return len(lines), err
}
