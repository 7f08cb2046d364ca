package kubernetes

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// A logCursor remembers how much of a log has been copied. The API takes only a
// whole second to resume from, so the lines already seen of it are counted.
type logCursor struct {
	// newest is the latest time of any line copied.
	newest time.Time
	// seen is the number of lines copied from the second of newest.
	seen int
}

func (d *driver) Logs(ctx context.Context, w io.Writer, _ cluster.Status) error {
	container := d.latest.driver()
	if d.latest.deleted || container.State.Running == nil && container.State.Terminated == nil {
		return nil
	}
	body, err := d.api.Log(ctx, d.latest.ref(), container.Name, d.log.newest)
	if notFound(err) && d.latest.Metadata.DeletionTimestamp != "" {
		return nil
	}
	if err != nil {
		return err
	}
	defer body.Close()
	return d.log.copy(w, body, container.State.Terminated != nil)
}

// copy writes the new lines without their times. A last line that has no end
// yet is left for later, unless the log is complete.
func (c *logCursor) copy(w io.Writer, log io.Reader, complete bool) error {
	before := *c
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && complete && len(line) > 0 {
			line, err = append(line, '\n'), nil
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		stamp, text, _ := bytes.Cut(line, []byte(" "))
		at, err := time.Parse(time.RFC3339Nano, string(stamp))
		if err != nil {
			// A kubelet reports a log that it cannot read in place of the log.
			return errors.New(string(bytes.TrimSpace(line)))
		}
		// After the log is rotated, fewer old lines come back than were counted.
		if before.seen > 0 && !at.After(before.newest) {
			before.seen--
			continue
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		c.advance(at)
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
