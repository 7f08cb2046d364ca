package yarn

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// parallelRequests is how many files are looked at, or on their way, at once.
const parallelRequests = 8

// forEach runs do on several items at once, and stops at the first error.
func forEach[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}

// An uploader fills a staging folder.
type uploader struct {
	*client
	// staging is as the user spelled it, and dir is qualified.
	staging, dir storage.Path
	options      storage.CreateOptions
	progress     *sparklog.Progress
}

func stagedFileOptions(settings *sparkconf.Reader) storage.CreateOptions {
	return storage.CreateOptions{Mode: 0o644, Replication: settings.Int("spark.yarn.submit.file.replication", 0)}
}

// newUploader's caller closes its progress bar.
func (c *client) newUploader(staging storage.Path, options storage.CreateOptions) *uploader {
	return &uploader{client: c, staging: staging, dir: c.files.Qualify(staging), options: options, progress: c.Log.Progress("Uploading")}
}

// makeDir makes the staging folder, for its user alone. Only a umask or a folder
// that was there before can give it another mode, and a look is cheaper than a
// change, which the NameNode has to write to its journal.
func (u *uploader) makeDir(ctx context.Context) error {
	const private = 0o700
	var info storage.Info
	err := u.files.MkdirAll(ctx, u.dir, private)
	if err == nil {
		info, err = u.files.Stat(ctx, u.dir)
	}
	if err == nil && (info.Mode.Perm() != private || info.Owner != u.files.Owner(u.dir)) {
		err = u.files.Chmod(ctx, u.dir, private)
	}
	if err != nil {
		return fmt.Errorf("making the staging folder: %w", err)
	}
	return nil
}

// stage returns the ApplicationMaster's resources, all of them stored.
//
// The configuration lists the sizes and times of the other files, so it would
// have to follow them. But a plain file's size is known, and on HDFS its time can
// be set, so the configuration waits only for the rest.
func (j *job) stage(ctx context.Context) ([]*resource, error) {
	u, m := j.newUploader(j.staging, j.fileOptions), j.manifest
	defer u.progress.Close()
	target, err := j.files.Resolve(u.dir)
	if err == nil {
		err = u.makeDir(ctx)
	}
	if err != nil {
		return nil, err
	}
	var awaited []*resource
	var plain []plainUpload
	for _, r := range m.resources {
		if target.Scheme != "hdfs" || r.libraries || r.inPlace || r.stored.Mode.IsDir() {
			awaited = append(awaited, r)
			continue
		}
		plain = append(plain, plainUpload{r, r.stored})
		r.stored.Path, r.stored.ModTime = target.Join(r.source.Name()), time.Now()
	}
	conf := &resource{link: confLink, archive: true}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return forEach(ctx, plain, u.storePlain) })
	group.Go(func() (err error) {
		if err := forEach(ctx, awaited, func(ctx context.Context, r *resource) error { return j.store(ctx, u, r) }); err != nil {
			return err
		}
		self := j.staging.Join(confLink + ".zip")
		conf.stored, err = u.upload(ctx, "the configuration", self.Name(), func(w io.Writer) error { return m.writeConf(w, self) })
		conf.stored.Path = self
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return lastOfEachLink(append(m.resources, conf)), nil
}

// A plainUpload is a file whose resource already describes the copy that is to be made.
type plainUpload struct {
	*resource
	from storage.Info
}

func (u *uploader) storePlain(ctx context.Context, p plainUpload) error {
	if err := u.copy(ctx, p.label, p.from); err != nil {
		return err
	}
	return u.files.SetModTime(ctx, p.stored.Path, p.stored.ModTime)
}

// lastOfEachLink lets a later file take the place of an earlier one with the same alias.
func lastOfEachLink(resources []*resource) []*resource {
	last := map[string]*resource{}
	for _, r := range resources {
		last[r.link] = r
	}
	return slices.DeleteFunc(resources, func(r *resource) bool { return last[r.link] != r })
}

func (j *job) store(ctx context.Context, u *uploader, r *resource) (err error) {
	switch {
	case r.libraries && j.libCache:
		r.stored, err = u.cachedLibraries(ctx)
	case r.libraries:
		j.Log.Warn(sparkLogger, "Neither %s nor %s is set, falling back to uploading libraries under SPARK_HOME.", keyJars, keyArchive)
		libs := j.findLibraries()
		r.stored, err = u.uploadLibraries(ctx, libs, libs.write)
	case r.inPlace:
		j.Log.Info(sparkLogger, "Source and destination file systems are the same. Not copying %s", r.label)
	default:
		if err = u.copy(ctx, r.label, r.stored); err == nil {
			r.stored, err = j.files.Stat(ctx, u.dir.Join(r.source.Name()))
		}
	}
	if err == nil && !r.inPlace {
		r.stored.Path, err = j.files.Resolve(r.stored.Path)
	}
	return err
}

func (u *uploader) copy(ctx context.Context, label string, from storage.Info) error {
	name := from.Path.Name()
	u.Log.Info(sparkLogger, "Uploading resource %s -> %s", label, u.staging.Join(name))
	if err := u.files.Copy(ctx, from, u.dir.Join(name), storage.CopyOptions{File: u.options, DirMode: 0o755, Progress: u.progress}); err != nil {
		return fmt.Errorf("uploading %s: %w", from.Path, err)
	}
	return nil
}

// upload streams what write makes into the staging folder, with no local copy.
func (u *uploader) upload(ctx context.Context, what, name string, write func(io.Writer) error) (storage.Info, error) {
	to := u.dir.Join(name)
	u.Log.Info(sparkLogger, "Uploading resource %s -> %s", what, u.staging.Join(name))
	if err := u.files.Create(ctx, to, u.options, write); err != nil {
		return storage.Info{}, fmt.Errorf("uploading %s: %w", what, err)
	}
	return u.files.Stat(ctx, to)
}
