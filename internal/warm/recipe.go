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
	"syscall"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/launcher"
)

// partialName marks the folder of an archive whose record was cut short.
const partialName = "partial"

// A Recipe makes the archive of one setup from a record. It can be passed to another process as JSON.
type Recipe struct {
	// These start a JVM on the job's class path, with
	// none of the job's other options, which could open ports or overwrite its logs.
	Java, WorkingDir         string
	Options, Vars, Classpath []string
	// Unique is true if the class path must have no repeat.
	Unique bool
	// Dir is where the archive goes.
	Dir string
	// AOT is true for an AOT cache, and false for a class-data archive.
	AOT bool

	attributes *syscall.SysProcAttr
}

// recipe writes the links, on which the archive's folder depends.
func (s *setup) recipe() (*Recipe, error) {
	if err := os.MkdirAll(s.root, 0o755); err != nil {
		return nil, err
	}
	if err := fileutil.CheckTrusted(s.root); err != nil {
		return nil, err
	}
	if err := s.classpath.writeLinks(); err != nil {
		return nil, err
	}
	vars := env.Vars(maps.Clone(s.Command.Env))
	for _, name := range []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"} {
		delete(vars, name)
	}
	return &Recipe{
		Java: s.java, WorkingDir: s.Host.Dir, Vars: vars.List(), Dir: s.dir(), AOT: s.format == aotCache{},
		Options: slices.Concat(s.options.layout, []string{s.options.heap}), Classpath: s.classpath.entries, Unique: s.unique,
	}, nil
}

// ApplyOrPlan is Apply for a JVM that can record while it does other work. It also
// returns a Recipe if the archive is missing or partial, and such a record can make
// one. That of an AOT cache cannot, since the JVM writes it only as it exits.
func ApplyOrPlan(l Launch) (*launcher.Command, *Recipe) {
	command := Apply(l)
	root, err := rootDir(l.Host)
	if err != nil {
		return command, nil
	}
	s, err := newSetup(l, root)
	if err != nil || s.format != (sharedArchive{}) {
		return command, nil
	}
	recipe, err := s.recipe()
	if err != nil || command != l.Command && !recipe.isPartial() {
		return command, nil
	}
	return command, recipe
}

// RecordOptions has a JVM write the record for Make to a file, class by class.
func (r *Recipe) RecordOptions(path string) []string { return r.format().record(path) }

// IsFirst reports whether there is no archive yet.
func (r *Recipe) IsFirst() bool {
	_, exists := intactArchive(r.Dir)
	return !exists
}

// Improves reports whether a record would make a better archive than there is.
// A partial one has to add a quarter, so that a job that failed early is not the last word.
func (r *Recipe) Improves(record []byte, partial bool) bool {
	if r.IsFirst() {
		return true
	} else if !r.isPartial() {
		return false
	}
	kept, _ := os.ReadFile(filepath.Join(r.Dir, recordName)) // With none, any record adds.
	return !partial || 4*len(mergeClassLists(string(kept), string(record))) > 5*len(kept)
}

// Make makes the archive. A partial one is used like any other, until a whole record replaces it.
func (r *Recipe) Make(ctx context.Context, record []byte, partial bool) error {
	// The caller may stop the JVM. In a group of its own, the kernel ends it if the caller then dies.
	r.attributes = &syscall.SysProcAttr{Setpgid: true}
	work, err := r.workDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.WriteFile(filepath.Join(work, recordName), record, 0o644); err != nil {
		return err
	}
	_, err = r.build(ctx, work, partial)
	return err
}

func (r *Recipe) isPartial() bool { return fileutil.IsRegular(filepath.Join(r.Dir, partialName)) }

func (r *Recipe) workDir() (string, error) { return os.MkdirTemp(filepath.Dir(r.Dir), "recording-") }

func (r *Recipe) format() format {
	if r.AOT {
		return aotCache{}
	}
	return sharedArchive{}
}

// build makes an archive of the record in work, checks that the JVM accepts it, and returns its path.
func (r *Recipe) build(ctx context.Context, work string, partial bool) (string, error) {
	format := r.format()
	record, kept, archive := filepath.Join(work, recordName), filepath.Join(r.Dir, recordName), filepath.Join(work, "archive")
	keep, err := format.merge(record, kept)
	if err != nil {
		return "", err
	}
	host := &env.Host{Dir: r.WorkingDir}
	var front []string
	if !r.AOT { // An AOT cache has the class path of its record.
		classes, err := os.ReadFile(record)
		if err != nil {
			return "", err
		}
		front = frontJars(host, r.Classpath, string(classes))
	}
	classpath := strings.Join(arrange(host, r.Classpath, front, r.Unique), ":")
	if err := r.java(ctx, classpath, format.create(record, archive)); err != nil {
		_ = os.Remove(kept) // If it was the cause, the next try does without.
		return "", err
	}
	if err := r.java(ctx, classpath, append(format.use(archive), format.require(), "-version")); err != nil {
		return "", err
	}
	if err := replaceFile(filepath.Join(r.Dir, frontName), []byte(strings.Join(front, ":"))); err != nil {
		return "", err
	}
	if keep {
		if err := os.Rename(record, kept); err != nil {
			return "", err
		}
	}
	// A wrong mark costs one more archive, or leaves a smaller one.
	if mark := filepath.Join(r.Dir, partialName); partial {
		_ = os.WriteFile(mark, nil, 0o644)
	} else {
		_ = os.Remove(mark)
	}
	defer prune(filepath.Dir(r.Dir))
	return publish(archive, r.Dir)
}

func (r *Recipe) java(ctx context.Context, classpath string, options []string) error {
	cmd := exec.CommandContext(ctx, r.Java, slices.Concat(r.Options, []string{"-cp", classpath}, options)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.WorkingDir, r.Vars, r.attributes
	output, err := cmd.CombinedOutput()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("java %s: %w\n%s", options[0], err, strings.Join(lines[max(0, len(lines)-5):], "\n"))
	}
	return nil
}
