package standalone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// logChunk is how much of a log one request asks for.
const logChunk = 256 << 10

// Logs reads the driver's two streams from its worker's web UI.
func (d *driver) Logs(ctx context.Context, w io.Writer, _ cluster.Status) error {
	d.resurvey(ctx)
	switch {
	case d.surveyErr != nil:
		return fmt.Errorf("the master's web UI (spark.master.ui.port) is needed to find its worker: %w", d.surveyErr)
	case d.surveyedWorker == "" && d.latest.DriverState == "KILLED":
		return nil // It never started.
	case d.workerUI == "":
		return errors.New("the master does not list its worker")
	case d.offsets == nil:
		d.offsets = map[string]int64{}
	}
	return errors.Join(d.copyLog(ctx, w, "stderr"), d.copyLog(ctx, w, "stdout"))
}

// copyLog copies what the stream held when it was first asked, so that a
// driver that never stops writing does not keep its state from being read.
func (d *driver) copyLog(ctx context.Context, w io.Writer, stream string) error {
	ended := d.latest.status(d.id).Phase.Final()
	for goal := int64(-1); ; {
		address := fmt.Sprintf("%s&offset=%d&byteLength=%d", d.page("/log/", d.id, stream), d.offsets[stream], logChunk)
		page, err := d.fetch(ctx, address, 4*logChunk) // A bad byte comes back as three.
		if err != nil {
			return err
		}
		var start, end, size int64
		heading, text, _ := bytes.Cut(page, []byte("\n"))
		if _, err := fmt.Sscanf(string(heading), "==== Bytes %d-%d of %d", &start, &end, &size); err != nil {
			return fmt.Errorf("%s is not a log", address)
		}
		if end <= d.offsets[stream] {
			return nil // Also before the worker has made the file.
		}
		if goal < 0 {
			goal = size
		}
		text, d.offsets[stream] = wholeLines(text, start, end, ended && end == size)
		if _, err := w.Write(text); err != nil || end >= goal || len(text) == 0 {
			return err
		}
	}
}

// wholeLines leaves an unfinished line to be asked for again, which keeps the
// two streams apart and no character in halves. It returns the next offset.
func wholeLines(text []byte, start, end int64, last bool) ([]byte, int64) {
	lines := text[:bytes.LastIndexByte(text, '\n')+1]
	switch {
	case len(lines) == len(text):
		return text, end
	case last:
		return append(text, '\n'), end
	case len(lines) == 0 && end-start >= logChunk, bytes.ContainsRune(lines, utf8.RuneError):
		// The worker replaces bad bytes, and then the text's length is no guide.
		return text, end
	default:
		return lines, start + int64(len(lines))
	}
}
