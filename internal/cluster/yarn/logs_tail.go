package yarn

import (
	"context"
	"io"
	"strings"
	"time"
)

const (
	// failureLines is how much of each log is shown after a failure, and
	// failureTimeout bounds the search for that, which no flag has asked for.
	failureLines, failureTimeout = 40, 15 * time.Second
	// maxTail bounds the bytes that are held of one log.
	maxTail = 64 << 20
)

// printTails shows the last lines of the logs, unless copyNew has had its turn.
func (l *logReader) printTails(ctx context.Context) error {
	if l.used.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, failureTimeout)
	defer cancel()
	return l.eachTail(ctx, failureLines, func(file string, lines []string) error {
		l.Log.Printf("The end of the driver's %s:\n  | %s", file, strings.Join(lines, "\n  | "))
		return nil
	})
}

// eachTail passes on the last lines of each log of the last attempt that is not empty.
func (l *logReader) eachTail(ctx context.Context, count int, show func(file string, lines []string) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx, false); err != nil || len(l.attempts) == 0 {
		return err
	}
	for _, file := range logFiles() {
		lines, err := l.lastLines(ctx, file, count)
		if err == nil && len(lines) > 0 {
			err = show(file, lines)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lastLines reads ever more of the end of a log, until that holds enough lines.
func (l *logReader) lastLines(ctx context.Context, file string, count int) ([]string, error) {
	a := *l.attempts[len(l.attempts)-1]
	for limit := firstWindow; ; limit *= 4 {
		end := &tail{limit: limit}
		a.copied = map[string]int64{file: -int64(limit)}
		err := l.copyFile(ctx, end, &a, file)
		if err != nil {
			err = l.copyAggregated(ctx, &a, err, func(name string) io.Writer {
				if name != file {
					return io.Discard
				}
				return end
			})
		}
		text := string(end.text[max(len(end.text)-limit, 0):])
		if err != nil || text == "" {
			return nil, err
		}
		// The first line may be the rest of one.
		if lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n"); len(lines) > count || len(text) < limit || limit >= maxTail {
			return lines[max(len(lines)-count, 0):], nil
		}
	}
}

// A tail keeps at least the last limit bytes that were written to it.
type tail struct {
	text  []byte
	limit int
}

func (t *tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > 2*t.limit {
		t.text = t.text[:copy(t.text, t.text[len(t.text)-t.limit:])]
	}
	return len(p), nil
}
