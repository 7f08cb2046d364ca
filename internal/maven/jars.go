package maven

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

func (j wantedJar) suffix() string {
	if j.classifier == "" {
		return ".jar"
	}
	return "-" + j.classifier + ".jar"
}

func (s *store) pathOf(j wantedJar) string {
	return filepath.Join(s.jarsDir, j.group+"_"+j.artifact+"-"+j.version+j.suffix())
}

// jars puts the wanted files in the jars folder and returns their paths.
func (s *store) jars(ctx context.Context, wanted []wantedJar) ([]string, error) {
	sweep(s.jarsDir)
	bar := s.log.Progress("Downloading packages")
	defer bar.Close()
	errs := make([]error, len(wanted))
	var running sync.WaitGroup
	for i, j := range wanted {
		running.Go(func() { errs[i] = s.jar(ctx, j, bar) })
	}
	running.Wait()

	var paths []string
	var problems []error
	for i, j := range wanted {
		switch err := errs[i]; {
		case errors.Is(err, errUnwritable):
			return nil, err
		case err == nil:
			paths = append(paths, s.pathOf(j))
		case !j.optional:
			problems = append(problems, fmt.Errorf("download failed: %s!%s%s: %w%s", j.ivy(), j.artifact, j.suffix(), err, j.neededBy()))
		case !s.isAbsent(j, err):
			// Stock may go on without it.
			return nil, diag.Refuse("a repository failed when asked whether %s has a jar", j.id)
		}
	}
	return paths, errors.Join(problems...)
}

// isAbsent reports whether an error means that an optional jar does not exist. The
// repository that had the POM decides. If that is not known, one that denies access
// or cannot be reached is passed over, as under stock, but the result is not saved.
func (s *store) isAbsent(j wantedJar, err error) bool {
	failure, ok := errors.AsType[*notFound](err)
	if _, known := s.origins.Load(j.id); known || !ok {
		return absentEverywhere(err)
	}
	for _, a := range failure.attempts {
		if a.failed() && !errors.Is(a.err, errUnreachable) {
			return false
		}
		if !errors.Is(a.err, errAbsent) {
			s.uncertain.Store(true)
		}
	}
	return true
}

// jar obtains one file, first from the repository that had its POM.
func (s *store) jar(ctx context.Context, j wantedJar, bar *sparklog.Progress) error {
	if j.classifier != "" {
		if err := checkNames(j.classifier); err != nil {
			return err
		}
	}
	if ok, err := s.reuse(j); ok || err != nil {
		return err
	}
	repositories, err := s.repositories()
	if err != nil {
		return err
	}
	if origin, ok := s.origins.Load(j.id); ok {
		others := slices.DeleteFunc(slices.Clone(repositories), func(r repository) bool { return r == origin || j.optional })
		repositories = append([]repository{origin.(repository)}, others...)
	}
	return s.download(ctx, j, repositories, bar)
}

// reuse reports whether the jar could be had without asking any repository. A
// file in the jars folder is not enough, since Ivy copies to it in place: its
// size has to be the one on our receipt, or that of the file in Ivy's cache.
func (s *store) reuse(j wantedJar) (bool, error) {
	path := s.pathOf(j)
	size := sizeOf(path)
	if receipt, err := os.ReadFile(s.receipt(j)); err == nil && size >= 0 && string(receipt) == strconv.FormatInt(size, 10) {
		return true, nil
	}
	for _, kind := range []string{"jars", "bundles", "test-jars", "orbits", "maven-plugins"} {
		original, err := os.Open(s.inIvyCache(j.module, kind+"/"+j.artifact+"-"+j.version+j.suffix()))
		if err != nil {
			continue
		}
		defer original.Close()
		if sizeOf(original.Name()) == size {
			return true, nil
		}
		if err := s.install(j, original); err == nil || errors.Is(err, errUnwritable) {
			return err == nil, err
		}
	}
	return false, nil
}

func (s *store) receipt(j wantedJar) string { return s.cached(j.file(j.suffix() + ".size")) }

func (s *store) download(ctx context.Context, j wantedJar, repositories []repository, bar *sparklog.Progress) error {
	path, failure := j.file(j.suffix()), &notFound{}
	for _, r := range repositories {
		err := r.fetch(ctx, path, true, func(body io.Reader, size int64) error {
			bar.Expect(max(size, 0))
			return s.install(j, io.TeeReader(body, bar))
		})
		if _, remote := r.(*server); remote && err == nil {
			s.log.Printf("downloaded %s", r.address(path))
		}
		if err == nil || errors.Is(err, errUnwritable) {
			return err
		}
		failure.attempts = append(failure.attempts, attempt{r.address(path), err})
	}
	return failure
}

// install writes a jar, unless it is not a zip file: without a checksum, that
// is the only sign of a login page or of a file that was cut short.
func (s *store) install(j wantedJar, content io.Reader) error {
	var size int64
	err := replace(s.pathOf(j), func(file *os.File) (err error) {
		if size, err = io.Copy(jarWriter{file}, content); err != nil {
			return err
		}
		if _, err := zip.NewReader(file, size); errors.Is(err, zip.ErrFormat) {
			return fmt.Errorf("%w: its %d bytes are not a jar", errDamaged, size)
		}
		return nil
	})
	if err == nil {
		keep(s.receipt(j), strconv.AppendInt(nil, size, 10))
	}
	return err
}

// jarWriter tells a full disk from a broken connection.
type jarWriter struct{ file *os.File }

func (w jarWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, unwritable(err)
}

// jarWithoutPOM returns the model of a module that has only a jar. A repository
// that failed on the POM is not asked, or a passing fault would cost the module
// its dependencies.
func (s *store) jarWithoutPOM(ctx context.Context, i id, named []artifact, noPOM *notFound) (*model, error) {
	j := wantedJar{id: i}
	if len(named) > 0 {
		j.classifier = named[len(named)-1].classifier
	}
	if j.classifier != "" && checkNames(j.classifier) != nil {
		return nil, noPOM
	}
	all, _ := s.repositories() // noPOM has an attempt for each.
	var repositories []repository
	for n, a := range noPOM.attempts {
		if !errors.Is(a.err, errAbsent) {
			s.uncertain.Store(true)
		}
		if !a.failed() {
			repositories = append(repositories, all[n])
		}
	}
	bar := s.log.Progress("Downloading " + i.String())
	defer bar.Close()
	err := s.download(ctx, j, repositories, bar)
	if noJar, ok := errors.AsType[*notFound](err); ok {
		return nil, &notFound{slices.Concat(noPOM.attempts, slices.DeleteFunc(noJar.attempts, func(a attempt) bool { return !a.failed() }))}
	}
	if err != nil {
		return nil, err
	}
	return &model{id: i, jar: surely}, nil
}
