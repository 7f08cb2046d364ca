package yarn

import (
	"context"
	"fmt"
	"io"
	"slices"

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
	if err == nil && (info.Mode.Perm() != private || info.Owner != u.owner(u.dir)) {
		err = u.files.Chmod(ctx, u.dir, private)
	}
	if err != nil {
		return fmt.Errorf("making the staging folder: %w", err)
	}
	return nil
}

// owner is who new files belong to: on a local disk, the account and not the Hadoop user.
func (c *client) owner(p storage.Path) string {
	if onThisMachine(p) {
		return c.Properties.User()
	}
	return c.user.Short
}

// stage returns the ApplicationMaster's resources, all of them stored.
func (j *job) stage(ctx context.Context) ([]*resource, error) {
	u, m := j.newUploader(j.staging, j.fileOptions), j.manifest
	defer u.progress.Close()
	if err := u.makeDir(ctx); err != nil {
		return nil, err
	}
	// The configuration ends with the sizes and times of the other files, so only its last entry waits for them.
	const name = confLink + ".zip"
	conf, stored := &resource{link: confLink, archive: true}, make(chan struct{})
	overlaps := m.isSmall(maxOverlappedBytes)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := forEach(ctx, m.resources, func(ctx context.Context, r *resource) error { return j.store(ctx, u, r) }); err != nil {
			return err
		}
		close(stored)
		return nil
	})
	group.Go(func() (err error) {
		if !overlaps {
			if err := await(ctx, stored); err != nil {
				return err
			}
		}
		conf.stored, err = u.upload(ctx, "the configuration", name, func(w io.Writer) error {
			return m.writeConf(w, j.staging.Join(name), func() error { return await(ctx, stored) })
		})
		conf.stored.Path = j.staging.Join(name)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return lastOfEachLink(append(m.resources, conf)), nil
}

// maxOverlappedBytes keeps the configuration's upload from standing idle behind
// long ones until a DataNode gives up on it. Beside those, it saves nothing that counts.
const maxOverlappedBytes = 8 << 20

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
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
		r.stored, err = u.copy(ctx, r)
	}
	if err == nil && !r.inPlace {
		r.stored.Path, err = j.files.Resolve(r.stored.Path)
	}
	return err
}

func (u *uploader) copy(ctx context.Context, r *resource) (storage.Info, error) {
	to := u.dir.Join(r.source.Name())
	u.Log.Info(sparkLogger, "Uploading resource %s -> %s", r.label, u.staging.Join(to.Name()))
	if err := u.files.Copy(ctx, r.stored, to, storage.CopyOptions{File: u.options, DirMode: 0o755, Progress: u.progress}); err != nil {
		return storage.Info{}, fmt.Errorf("uploading %s: %w", r.source, err)
	}
	return u.files.Stat(ctx, to)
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
