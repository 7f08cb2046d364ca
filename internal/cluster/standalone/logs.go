package standalone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// logChunk is how much of a log one request asks for.
const logChunk = 256 << 10

// Logs reads the driver's two streams from its worker's web UI.
func (d *driver) Logs(ctx context.Context, w io.Writer, latest cluster.Status) error {
	if last := d.last(); last.WorkerID == "" && last.DriverState == "KILLED" && d.offsets == nil {
		return nil // It never started.
	}
	ui, err := d.findWorkerUI(ctx)
	if err != nil {
		return err
	}
	if d.offsets == nil {
		d.offsets = map[string]int64{}
	}
	ended := latest.Phase.Final()
	return errors.Join(d.copyLog(ctx, w, ui, "stderr", ended), d.copyLog(ctx, w, ui, "stdout", ended))
}

func (d *driver) findWorkerUI(ctx context.Context) (string, error) {
	d.annotate(cluster.Status{})
	d.mu.Lock()
	ui, worker, placed := d.workerUI, d.latest.WorkerID, d.placed
	d.mu.Unlock()
	if ui != "" {
		return ui, nil
	}
	state := d.webUI.await(ctx, d.leader(), placed)
	if state.err != nil {
		return "", fmt.Errorf("the master's web UI (spark.master.ui.port) is needed to find its worker: %w", state.err)
	}
	if ui = state.workerUI(worker); ui == "" {
		return "", errors.New("the master does not list its worker")
	}
	return ui, nil
}

func (d *driver) logURL(page, stream string) string {
	return page + "?" + url.Values{"driverId": {d.id}, "logType": {stream}}.Encode()
}

// hasLog reports whether the worker has begun the driver's log, which it does
// once it has the jar and has started the process.
func (d *driver) hasLog(ctx context.Context) bool {
	ui, err := d.findWorkerUI(ctx)
	if err != nil {
		return false
	}
	part, err := d.readLog(ctx, ui, "stderr", 0, 1)
	return err == nil && part.size > 0
}

// A logPart is the bytes from start to end of a log of some size.
type logPart struct {
	text             []byte
	start, end, size int64
}

func (d *driver) readLog(ctx context.Context, ui, stream string, offset, length int64) (part logPart, err error) {
	address := fmt.Sprintf("%s&offset=%d&byteLength=%d", d.logURL(ui+"/log/", stream), offset, length)
	page, err := d.fetch(ctx, address, 4*logChunk) // A bad byte comes back as three.
	if err != nil {
		return part, err
	}
	heading, text, _ := bytes.Cut(page, []byte("\n"))
	if _, err := fmt.Sscanf(string(heading), "==== Bytes %d-%d of %d", &part.start, &part.end, &part.size); err != nil {
		return part, fmt.Errorf("%s is not a log", address)
	}
	part.text = text
	return part, nil
}

// copyLog copies what the stream held when it was first asked, so that a
// driver that never stops writing to one stream does not starve the other.
func (d *driver) copyLog(ctx context.Context, w io.Writer, ui, stream string, ended bool) error {
	for goal := int64(-1); ; {
		part, err := d.readLog(ctx, ui, stream, d.offsets[stream], logChunk)
		if err != nil {
			return err
		}
		text, start, end, size := part.text, part.start, part.end, part.size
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

// Tail reads each stream backwards, a chunk at a time.
func (d *driver) Tail(ctx context.Context, w io.Writer, lines int) error {
	if d.record(d.firstLook(ctx)); d.last().WorkerID == "" && d.last().DriverState == "KILLED" {
		return nil // It never started.
	}
	ui, err := d.findWorkerUI(ctx)
	if err != nil {
		return err
	}
	for _, stream := range []string{"stderr", "stdout"} {
		end, err := d.readLog(ctx, ui, stream, 0, 1)
		start := end.size
		for newlines := 0; err == nil && start > 0 && newlines <= lines; {
			length := min(start, logChunk)
			start -= length
			var part logPart
			part, err = d.readLog(ctx, ui, stream, start, length)
			newlines += bytes.Count(part.text, []byte("\n"))
		}
		// Reading forwards again keeps characters whole where two chunks meet.
		var text bytes.Buffer
		if d.offsets = map[string]int64{stream: start}; err == nil {
			err = d.copyLog(ctx, &text, ui, stream, true)
		}
		if err != nil {
			return err
		}
		all := slices.Collect(bytes.Lines(text.Bytes()))
		if _, err := w.Write(bytes.Join(all[max(len(all)-lines, 0):], nil)); err != nil {
			return err
		}
	}
	return nil
}
