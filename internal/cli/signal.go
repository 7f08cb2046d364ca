package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// signalled is the cause of a context that a signal ended.
type signalled syscall.Signal

func (s signalled) Error() string { return "received " + unix.SignalName(syscall.Signal(s)) }

// untilSignal returns a context that ends with the first SIGINT or SIGTERM. A
// second one ends the process. SIGHUP is left alone: a closed terminal is no
// reason to kill a job.
func untilSignal(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		// Notify would undo the caller's choice to ignore a signal.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	// As in a JVM, a reader that has gone makes writes fail, and ends nothing.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	go func() {
		select {
		case sig := <-signals:
			signal.Stop(signals)
			cancel(signalled(sig.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		signal.Stop(brokenPipes)
		cancel(nil)
	}
}
