package yarn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// transfers is how many files are on their way at once.
const transfers = 8

// A stager puts a manifest's files where the NodeManagers can read them.
type stager struct {
	*manifest
	dir      storage.Path
	options  storage.CreateOptions
	progress *sparklog.Progress
}

// stage returns the ApplicationMaster's resources, all of them stored.
func (j *job) stage(ctx context.Context) ([]*resource, error) {
	j.Log.Info(sparkLogger, "Preparing resources for our AM container")
	m, err := j.list(ctx)
	if err != nil {
		return nil, err
	}
	s := &stager{
		manifest: m, dir: j.files.Qualify(j.staging), progress: j.Log.Progress("Uploading"),
		options: storage.CreateOptions{Mode: 0o644, Replication: j.settings.Int("spark.yarn.submit.file.replication", 0)},
	}
	defer s.progress.Close()
	if err := j.settings.Err(); err != nil {
		return nil, err
	}
	// A missing file is found before a large one is sent in vain.
	if err := s.each(ctx, s.inspect); err != nil {
		return nil, err
	}
	if err := s.makePrivate(ctx, s.dir); err != nil {
		return nil, fmt.Errorf("making the staging folder: %w", err)
	}
	if err := s.each(ctx, s.store); err != nil {
		return nil, err
	}
	if err := s.markPublic(ctx); err != nil {
		return nil, err
	}
	// The configuration goes last, since it lists the sizes and times of the rest.
	conf := &resource{link: confLink, archive: true}
	name := confLink + ".zip"
	if conf.stored, err = s.upload(ctx, "the configuration", name, func(w io.Writer) error {
		return m.writeConf(w, j.staging.Join(name))
	}); err != nil {
		return nil, err
	}
	conf.stored.Path = j.staging.Join(name)
	return lastOfEachLink(append(m.resources, conf)), nil
}

// lastOfEachLink lets a later file take the place of an earlier one with the same alias.
func lastOfEachLink(resources []*resource) []*resource {
	last := map[string]*resource{}
	for _, r := range resources {
		last[r.link] = r
	}
	return slices.DeleteFunc(resources, func(r *resource) bool { return last[r.link] != r })
}

func (s *stager) each(ctx context.Context, do func(context.Context, *resource) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, r := range s.resources {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, r)
		})
	}
	return group.Wait()
}

func (s *stager) makePrivate(ctx context.Context, dir storage.Path) error {
	if err := s.files.MkdirAll(ctx, dir, 0o700); err != nil {
		return err
	}
	return s.files.Chmod(ctx, dir, 0o700)
}

// inspect describes the source in r.stored, until store has made a copy.
func (s *stager) inspect(ctx context.Context, r *resource) (err error) {
	if r == s.libraries || r.stored.Path == r.source {
		return nil
	}
	if r.stored, err = s.files.Stat(ctx, r.source); errors.Is(err, fs.ErrNotExist) {
		return stockError("File %s does not exist", r.source)
	}
	return err
}

func (s *stager) store(ctx context.Context, r *resource) (err error) {
	switch {
	case r == s.libraries:
		r.stored, err = s.storeLibraries(ctx)
	case r.source.Scheme != "file" && s.files.Same(ctx, r.source, s.dir):
		s.Log.Info(sparkLogger, "Source and destination file systems are the same. Not copying %s", r.label)
		r.public = r.stored.Mode&0o004 != 0
	default:
		to := s.dir.Join(r.source.Name())
		s.Log.Info(sparkLogger, "Uploading resource %s -> %s", r.label, s.staging.Join(to.Name()))
		if err := s.copy(ctx, r.stored, to, 0); err != nil {
			return fmt.Errorf("uploading %s: %w", r.source, err)
		}
		r.stored, err = s.files.Stat(ctx, to)
	}
	return err
}

// deepest stops the copy of a folder that holds a link to itself.
const deepest = 32

func (s *stager) copy(ctx context.Context, from storage.Info, to storage.Path, depth int) error {
	if !from.Mode.IsDir() {
		source, err := s.files.Open(ctx, from.Path)
		if err != nil {
			return err
		}
		defer source.Close()
		s.progress.Expect(from.Size)
		return s.files.Create(ctx, to, s.options, func(w io.Writer) error {
			_, err := io.Copy(w, io.TeeReader(source, s.progress))
			return err
		})
	}
	if depth == deepest {
		return fmt.Errorf("folders are nested more than %d deep", deepest)
	}
	entries, err := s.files.List(ctx, from.Path)
	if err != nil {
		return err
	}
	if err := s.files.MkdirAll(ctx, to, 0o755); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.copy(ctx, entry, to.Join(entry.Path.Name()), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// upload streams what write makes into the staging folder, with no local copy.
func (s *stager) upload(ctx context.Context, what, name string, write func(io.Writer) error) (storage.Info, error) {
	to := s.dir.Join(name)
	s.Log.Info(sparkLogger, "Uploading resource %s -> %s", what, s.staging.Join(name))
	if err := s.files.Create(ctx, to, s.options, write); err != nil {
		return storage.Info{}, fmt.Errorf("uploading %s: %w", what, err)
	}
	return s.files.Stat(ctx, to)
}

// markPublic leaves public only those files that anybody can reach: the
// NodeManager fetches them as itself.
func (s *stager) markPublic(ctx context.Context) error {
	open := map[storage.Path]bool{}
	for _, r := range s.resources {
		for dir := r.stored.Path; r.public && dir != dir.Parent(); {
			dir = dir.Parent()
			if _, known := open[dir]; !known {
				info, err := s.files.Stat(ctx, dir)
				if err != nil {
					return err
				}
				open[dir] = info.Mode&0o001 != 0
			}
			r.public = open[dir]
		}
	}
	return nil
}
