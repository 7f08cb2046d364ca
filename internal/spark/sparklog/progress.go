package sparklog

import (
	"fmt"
	"strings"
	"sync"
)

// Progress is a bar on the live line that counts the bytes written to it.
// Parallel transfers may share one.
type Progress struct {
	log         *Logger
	label       string
	mu          sync.Mutex
	done, total int64
}

// Progress starts a bar. It shows nothing unless the Logger is on a terminal.
func (l *Logger) Progress(label string) *Progress { return &Progress{log: l, label: label} }

// Expect adds to the number of bytes that the bar counts up to.
func (p *Progress) Expect(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total += bytes
}

func (p *Progress) Write(b []byte) (int, error) {
	if !p.log.terminal {
		return len(b), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += int64(len(b))
	const width, megabyte = 24, 1 << 20
	total := max(p.total, p.done, 1)
	bar := strings.Repeat("=", int(width*p.done/total))
	p.log.Live(fmt.Sprintf("%s [%-*s] %d/%d MB", p.label, width, bar, p.done/megabyte, total/megabyte))
	return len(b), nil
}

// Close removes the bar.
func (p *Progress) Close() { p.log.Live("") }
