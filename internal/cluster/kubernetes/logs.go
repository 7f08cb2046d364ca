package kubernetes

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// A logCursor remembers how much of a log has been copied. The API takes only a
// whole second to resume from, so the lines already seen of it are counted.
type logCursor struct {
	mu sync.Mutex
	// newest is the latest time of any line copied.
	newest time.Time
	// seen is the number of lines copied from the second of newest.
	seen int
}

// Logs follows a running driver's log, which also carries it across rotations.
func (d *driver) Logs(ctx context.Context, w io.Writer, latest cluster.Status) error {
	d.log.mu.Lock()
	defer d.log.mu.Unlock()
	p := d.newest.Load()
	if !p.hasLog() {
		return nil
	}
	body, err := d.api.Log(ctx, p.ref(), p.driver().Name, d.log.newest, !latest.Phase.Final())
	if notFound(err) && (p.Metadata.DeletionTimestamp != "" || !latest.Phase.Final()) {
		return nil // Next reports the deletion.
	}
	if err != nil {
		return err
	}
	defer body.Close()
	return d.log.copy(w, body, latest.Phase.Final())
}

func (p *pod) hasLog() bool {
	state := p.driver().State
	return !p.deleted && (state.Running != nil || state.Terminated != nil)
}

// Tail has one stream to copy, since a kubelet merges the two.
func (d *driver) Tail(ctx context.Context, w io.Writer, lines int) error {
	p := d.newest.Load()
	if !p.hasLog() {
		return nil
	}
	body, err := d.api.Tail(ctx, p.ref(), p.driver().Name, lines)
	if err != nil {
		return explain(err)
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

// copy writes the new lines without their times. A last line that has no end
// yet is left for later, unless the log is complete.
func (c *logCursor) copy(w io.Writer, log io.Reader, complete bool) error {
	copiedUntil, repeats := c.newest, c.seen
	for lines, first := bufio.NewReader(log), true; ; first = false {
		line, err := lines.ReadBytes('\n')
		stamp, text, _ := bytes.Cut(line, []byte(" "))
		at, unstamped := time.Parse(time.RFC3339Nano, string(stamp))
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case err != nil && unstamped != nil && len(line) > 0:
			// A kubelet reports a log that it cannot read in place of the log.
			return errors.New(string(line))
		case err != nil && (!complete || len(line) == 0):
			return nil
		case err != nil:
			text = append(text, '\n')
		case unstamped != nil && first && !copiedUntil.IsZero():
			continue // The tail of a line that began before that second.
		case unstamped != nil:
			text = line
		}
		// After the log is rotated, fewer old lines come back than were counted.
		if repeats > 0 && !at.After(copiedUntil) {
			if unstamped == nil {
				repeats--
			}
			continue
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		if unstamped == nil {
			c.advance(at)
		}
	}
}

// advance allows for stdout and stderr, whose times can be a little out of order.
func (c *logCursor) advance(at time.Time) {
	switch {
	case at.Unix() > c.newest.Unix():
		c.seen = 1
	case at.Unix() == c.newest.Unix():
		c.seen++
	}
	if at.After(c.newest) {
		c.newest = at
	}
}
