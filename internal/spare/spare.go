// Package spare runs a local job in a JVM that has loaded and compiled Spark
// already, and that ends with the job.
//
// Three processes take part:
//
//   - The JVM runs the classes in java/. It warms up on a throwaway session,
//     resets what that changed, waits for one job and calls SparkSubmit.main.
//   - The keeper is this program again, detached. As the JVM's parent it learns
//     the exit status. It listens on a socket, and ends a JVM that stays idle.
//   - The caller is the user's spark-submit. It gets the JVM's pipes from the
//     keeper, sends the job, and then stands for the JVM.
//
// The socket's name is a hash of all that a running JVM cannot change, so a
// caller finds only a spare that fits. Until the JVM reports that it has started
// the job, any failure leaves the caller free to start cold.
package spare

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A Launch is a JVM that is about to start cold.
type Launch struct {
	Args *args.Arguments
	Plan *launcher.Plan
	// Command is that of the jvm route.
	Command *launcher.Command
	// Options are the JVM options that the user gives, also by the environment.
	Options []string
	// Process describes what a child of the caller inherits, besides variables:
	// its user, limits, ignored signals and so on.
	Process string
}

// A Slot is the place of the spare that fits a launch. It may be empty.
type Slot struct {
	Launch
	socket string
	// java is the command up to the main class, and words are SparkSubmit's.
	java, words []string
}

// Find returns the slot for a launch, or the reason why it has to start cold.
// It has no side effect.
func Find(l Launch) (*Slot, error) {
	if err := checkServable(l); err != nil {
		return nil, err
	}
	main := slices.Index(l.Command.Args, launcher.SubmitClass)
	s := &Slot{Launch: l, java: l.Command.Args[:main], words: l.Command.Args[main+1:]}
	name, err := s.key()
	if err != nil {
		return nil, err
	}
	dir := Dir(l.Args.Host)
	if s.socket = filepath.Join(dir, name+socketSuffix); len(s.socket) > maxSocketPath {
		return nil, fmt.Errorf("%s is too long a path for a socket: set TMPDIR to a shorter one", dir)
	}
	if err := checkPrivate(dir); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return s, nil
}

const (
	socketSuffix = ".sock"
	// maxSocketPath is macOS's limit. Linux allows four bytes more.
	maxSocketPath = 103
)

// Dir is the folder of this user's spares. It is not in the cache, which may be
// on a network file system and shared between machines.
func Dir(host *env.Host) string {
	return filepath.Join(host.Abs(cmp.Or(host.Vars["TMPDIR"], "/tmp")), fmt.Sprintf("firesteel-spares-%d", os.Getuid()))
}

// checkPrivate is all that keeps other users from a spare, and a caller from
// sending its job to theirs.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if info.Mode() != os.ModeDir|0o700 && info.Mode() != os.ModeDir|os.ModeSetgid|0o700 {
		return fmt.Errorf("%s is not private to this user", dir)
	}
	return fileutil.CheckTrusted(dir)
}

// The states of a spare, in their order.
const (
	// Starting is a spare that has not run its first query yet.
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

// unfit says why a spare in this state takes no job, if it takes none.
func (s Status) unfit() error {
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
	return status.unfit()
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
