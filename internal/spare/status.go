package spare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The states of a spare, in their order.
const (
	// Starting is a spare that has no Spark session yet.
	Starting = "starting"
	// Usable is one that would cut its warm-up short for a job.
	Usable = "usable"
	Ready  = "ready"
	// Failed is one whose JVM has ended. It stays, so that not every run tries again.
	Failed = "failed"
)

// A Status describes a spare.
type Status struct {
	State string
	// Reason says why it failed.
	Reason string
	// PID is the JVM's, or 0 if none runs.
	PID, KeeperPID int
	// Spark is the release, and Dir the working directory.
	Spark, Dir string
	// Created is when it was asked for, and Expires when it will end unused.
	Created, Expires time.Time

	socket string
}

// checkUsable says why a spare in this state takes no job, if it takes none.
func (s Status) checkUsable() error {
	switch s.State {
	case Usable, Ready:
		return nil
	case Failed:
		return fmt.Errorf("the spare JVM failed: %s", s.Reason)
	default:
		return errors.New("the spare JVM is still starting")
	}
}

var errNoSpare = errors.New("no spare JVM is waiting, and a run will leave one")

// Check returns nil if a spare would take the job now, and else the reason.
func (s *Slot) Check() error {
	status, err := ask(s.socket, askStatus)
	if err != nil {
		return errNoSpare
	}
	return status.checkUsable()
}

// List returns the spares in a Dir that have no job, oldest first.
func List(dir string) []Status {
	if checkPrivate(dir) != nil {
		return nil
	}
	var spares []Status
	entries, _ := os.ReadDir(dir) // A folder that has just gone has none.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), socketSuffix) {
			if status, err := ask(filepath.Join(dir, entry.Name()), askStatus); err == nil {
				spares = append(spares, status)
			}
		}
	}
	slices.SortFunc(spares, func(a, b Status) int { return a.Created.Compare(b.Created) })
	return spares
}

// StopAll ends the spares that List returns, and counts them.
func StopAll(dir string) (stopped int) {
	for _, spare := range List(dir) {
		if _, err := ask(spare.socket, askStop); err == nil {
			stopped++
		}
	}
	return stopped
}

// maxSpares bounds the spares of one user that have no job.
const maxSpares = 3

// evict ends the spares that the one on socket makes out of date, and then the oldest.
func evict(socket string) {
	sameStart, _, _ := strings.Cut(filepath.Base(socket), "-")
	spares, outdates, kept := List(filepath.Dir(socket)), false, 0
	for i := len(spares) - 1; i >= 0; i-- {
		other := spares[i].socket
		if kept == maxSpares || outdates && strings.HasPrefix(filepath.Base(other), sameStart) {
			_, _ = ask(other, askStop) // It may have been claimed meanwhile.
		} else {
			kept++
		}
		outdates = outdates || other == socket
	}
}
