package warm

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/launcher"
)

const recordName = "classes"

// A Recording is a run of a job from which an archive will be made.
type Recording struct {
	// Job is the command to run before Finish.
	Job   *launcher.Command
	setup *setup
	// work is a private folder, and dir is where the archive goes.
	work, dir string
}

// Begin prepares to record a launch that has no AppEntries. It fails if there
// could be no archive. The caller closes the Recording.
func Begin(l Launch) (*Recording, error) {
	root, err := rootDir(l.Host)
	if err != nil {
		return nil, err
	}
	s, err := newSetup(l, root)
	if err != nil {
		return nil, err
	}
	r := &Recording{setup: s}
	if err = os.MkdirAll(root, 0o755); err == nil {
		err = fileutil.CheckTrusted(root)
	}
	if err == nil {
		err = s.classpath.writeLinks()
	}
	if err == nil {
		r.work, err = os.MkdirTemp(root, "recording-")
	}
	if err != nil {
		return nil, diag.Hint(err, "set FIRESTEEL_CACHE_DIR to a folder that you, and no other user, can write to")
	}
	r.dir = s.dir()
	r.Job = s.command(s.format.record(filepath.Join(r.work, recordName)), s.classpath.entries)
	return r, nil
}

// Close removes the working files.
func (r *Recording) Close() { _ = os.RemoveAll(r.work) }

// Finish makes the archive, checks that the JVM accepts it, and returns its path.
func (r *Recording) Finish(ctx context.Context) (string, error) {
	format := r.setup.format
	record, kept, archive := filepath.Join(r.work, recordName), filepath.Join(r.dir, recordName), filepath.Join(r.work, "archive")
	keep, err := format.merge(record, kept)
	if err != nil {
		return "", err
	}
	if err := r.java(ctx, format.create(record, archive)); err != nil {
		_ = os.Remove(kept) // If it was the cause, the next try does without.
		return "", err
	}
	if err := r.java(ctx, append(format.use(archive), format.require(), "-version")); err != nil {
		return "", err
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return "", err
	}
	if keep {
		if err := os.Rename(record, kept); err != nil {
			return "", err
		}
	}
	defer prune(r.setup.root)
	return publish(archive, r.dir)
}

// java runs a JVM on the job's class path, with none of the job's other
// options, which could open ports or overwrite its logs.
func (r *Recording) java(ctx context.Context, options []string) error {
	s := r.setup
	words := slices.Concat(s.options.layout, []string{s.options.heap, "-cp", strings.Join(s.classpath.entries, ":")}, options)
	cmd := exec.CommandContext(ctx, s.java, words...)
	vars := env.Vars(maps.Clone(s.Command.Env))
	for _, name := range []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"} {
		delete(vars, name)
	}
	cmd.Dir, cmd.Env = s.Host.Dir, vars.List()
	output, err := cmd.CombinedOutput()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("java %s: %w\n%s", options[0], err, strings.Join(lines[max(0, len(lines)-5):], "\n"))
	}
	return nil
}
