package spare

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Job runs in a spare. If this process dies, the keeper kills it.
type Job struct {
	*conversation
	merged bool
}

// startTimeout covers the step of the warm-up that a job may have to wait for.
const startTimeout = time.Minute

// Start hands the job to the slot's spare. After an error the job has not run,
// and never will. merged is true if stdout and stderr are one file.
func (s *Slot) Start(merged bool) (*Job, error) {
	c, err := converse(s.socket, askClaim)
	if err != nil {
		return nil, errNoSpare
	}
	if len(c.ends) != endCount {
		c.close()
		return nil, cmp.Or(c.status.unfit(), errNoSpare)
	}
	channel := c.ends[jobEnd]
	_ = channel.SetDeadline(time.Now().Add(startTimeout))
	// A failed write shows in the read, which alone can tell whether the job has started.
	_, _ = channel.Write(encodeJob(s.words, s.jobVars(), merged))
	started := readByte(channel) == jobStarted
	if _ = channel.SetDeadline(time.Time{}); !started {
		// From here on the JVM cannot report a start, without which it runs nothing.
		_ = unix.Shutdown(int(channel.Fd()), unix.SHUT_RDWR)
		started = readByte(channel) == jobStarted
	}
	if !started {
		c.close()
		return nil, errors.New("the spare JVM did not take the job")
	}
	return &Job{c, merged}, nil
}

// readByte returns 0 if there is none.
func readByte(r io.Reader) byte {
	var one [1]byte
	_, _ = r.Read(one[:])
	return one[0]
}

// Signal sends a signal to the JVM, and with group to its children too.
func (j *Job) Signal(sig syscall.Signal, group bool) {
	if group {
		sig |= toGroup
	}
	_, _ = j.conn.Write([]byte{byte(sig)}) // Wait notices a keeper that has gone.
}

// Wait relays the streams until the JVM has ended, and returns how it did.
// It reads stdin only once the job does.
func (j *Job) Wait(stdin io.Reader, stdout, stderr io.Writer) syscall.WaitStatus {
	defer j.close()
	go func() {
		if readByte(j.ends[jobEnd]) == jobWantsInput {
			_, _ = io.Copy(struct{ io.Writer }{j.ends[stdinEnd]}, struct{ io.Reader }{stdin})
			_ = j.ends[stdinEnd].Close()
		}
	}()
	var relays sync.WaitGroup
	if j.merged {
		// This pipe has only what the JVM printed as it started, and is closed.
		relay(stderr, j.ends[stderrEnd])
	} else {
		relays.Go(func() { relay(stderr, j.ends[stderrEnd]) })
	}
	relays.Go(func() { relay(stdout, j.ends[stdoutEnd]) })

	var status syscall.WaitStatus
	if j.decoder.Decode(&status) != nil {
		// The keeper was killed, and nobody else could tell how the JVM ends.
		_ = syscall.Kill(-j.status.PID, syscall.SIGKILL)
		status = syscall.WaitStatus(syscall.SIGKILL)
	}
	// A process that the job left running may hold the pipes open for ever.
	_ = j.ends[stdoutEnd].SetReadDeadline(time.Now())
	_ = j.ends[stderrEnd].SetReadDeadline(time.Now())
	relays.Wait()
	return status
}

// pipeCapacity is the most that a pipe holds, on Linux with 64 KiB pages.
const pipeCapacity = 1 << 20

// relay copies a pipe until its end or its deadline, and then what it still
// holds. It closes the pipe, so that the JVM's writes fail when ours do.
func relay(to io.Writer, pipe *os.File) {
	defer pipe.Close()
	if _, err := io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{pipe}); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			rest := make([]byte, pipeCapacity)
			if n, _ := unix.Read(int(fd), rest); n > 0 {
				_, _ = to.Write(rest[:n])
			}
		})
	}
}
