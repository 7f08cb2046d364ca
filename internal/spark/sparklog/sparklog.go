// Package sparklog writes the lines that Firesteel prints on standard error:
// Spark's own log lines, which callers parse, and ours.
package sparklog

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Logger is safe for concurrent use. On a terminal it keeps one live line
// below everything else.
type Logger struct {
	mu       sync.Mutex
	w        io.Writer
	terminal bool
	live     string
}

// New returns a Logger that writes to w.
func New(w io.Writer, terminal bool) *Logger { return &Logger{w: w, terminal: terminal} }

// Info prints a line as Spark's logger of that name would.
func (l *Logger) Info(name, format string, a ...any) { l.spark("INFO", name, format, a) }

// Warn is Info at level WARN.
func (l *Logger) Warn(name, format string, a ...any) { l.spark("WARN", name, format, a) }

// Error is Info at level ERROR.
func (l *Logger) Error(name, format string, a ...any) { l.spark("ERROR", name, format, a) }

func (l *Logger) spark(level, name, format string, a []any) {
	l.Printf("%s %s %s: %s", time.Now().Format("06/01/02 15:04:05"), level, name, fmt.Sprintf(format, a...))
}

// Printf prints one plain line.
func (l *Logger) Printf(format string, a ...any) { _, _ = fmt.Fprintf(l, format+"\n", a...) }

// Write prints whole lines.
func (l *Logger) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.live == "" {
		return l.w.Write(lines)
	}
	_, err := fmt.Fprintf(l.w, "%s%s%s", clearLine, lines, l.live)
	return len(lines), err
}

const clearLine = "\r\x1b[K"

// Terminal reports whether Live shows anything.
func (l *Logger) Terminal() bool { return l.terminal }

// Live replaces the live line; an empty text removes it.
func (l *Logger) Live(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.terminal && text != l.live {
		l.live = text
		_, _ = io.WriteString(l.w, clearLine+text)
	}
}
