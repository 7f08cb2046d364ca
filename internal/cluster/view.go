package cluster

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"
)

// longestLine bounds what is held back of a driver's log to end on a whole line.
const longestLine = 64 << 10

// A view shows a wait to the user. It shows nothing unless a flag of ours asks
// for the wait, since without one the output is stock's.
type view struct {
	Follower
	driver Driver

	reason    string
	logFailed bool
	partial   []byte

	// mu keeps the live line out of the driver's log, which may go to the
	// same terminal through another stream.
	mu     sync.Mutex
	state  string
	ticker *time.Timer
}

func (f Follower) newView(driver Driver) *view { return &view{Follower: f, driver: driver} }

func (v *view) show(status Status) {
	if !v.Waits() {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	changed := status.State != v.state
	v.state = status.State
	switch {
	case v.Log.Terminal():
		v.draw()
	case changed:
		v.Log.Printf("%s is %s after %s", v.driver.ID(), v.state, v.elapsed())
	}
	if status.Phase == Pending && status.Reason != "" && status.Reason != v.reason {
		v.reason = status.Reason
		v.Log.Printf("warning: %s has not started: %s", v.driver.ID(), v.reason)
	}
}

func (v *view) elapsed() time.Duration { return time.Since(v.Start).Truncate(time.Second) }

// draw renews the live line, now and at each full second. The caller holds mu.
func (v *view) draw() {
	if v.ticker != nil {
		v.ticker.Stop()
	}
	if v.state == "" || !v.Log.Terminal() {
		return
	}
	v.Log.Live(fmt.Sprintf("%s  %s  %s", v.driver.ID(), v.state, v.elapsed()))
	v.ticker = time.AfterFunc(time.Second-time.Since(v.Start)%time.Second, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.draw()
	})
}

// copyLog warns of the first failure only: a log is no reason to stop waiting.
func (v *view) copyLog(ctx context.Context, status Status) {
	if status.Phase == Pending {
		return
	}
	if err := v.driver.Logs(ctx, v, status); err != nil && !v.logFailed && ctx.Err() == nil {
		v.logFailed = true
		v.Log.Printf("warning: cannot read the log of %s: %v", v.driver.ID(), err)
	}
}

// Write passes on the driver's log in whole lines.
func (v *view) Write(text []byte) (int, error) {
	v.partial = append(v.partial, text...)
	end := bytes.LastIndexByte(v.partial, '\n') + 1
	if len(v.partial)-end > longestLine {
		end = len(v.partial)
	}
	if end == 0 {
		return len(text), nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.Log.Live("")
	_, err := v.DriverLog.Write(v.partial[:end])
	v.partial = v.partial[:copy(v.partial, v.partial[end:])]
	v.draw()
	return len(text), err
}

func (v *view) close() {
	if len(v.partial) > 0 {
		_, _ = v.Write([]byte("\n")) // Nothing is left to tell of a failure.
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.state = ""
	v.draw()
	v.Log.Live("")
}
