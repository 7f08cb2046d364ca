package kubernetes

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// parallelUploads bounds the files in flight, and so the memory for their buffers.
const parallelUploads = 4

// uploadPath takes a path without a scheme as local, whatever fs.defaultFS is.
func (c *client) uploadPath(text string) storage.Path {
	path := storage.ParsePath(text)
	if path.Scheme == "" {
		path = storage.Path{Scheme: "file", Path: c.Host.Abs(path.Path)}
	}
	return path
}

// checkUploads asks nothing of the store.
func (t *transaction) checkUploads(ctx context.Context) error {
	for _, upload := range t.Uploads {
		if err := t.hadoop.openFiles(); err != nil {
			return err
		}
		if _, err := t.source(ctx, upload); err != nil {
			return upload.Failed(err)
		}
		if err := t.hadoop.files.Check(t.uploadPath(upload.Dir)); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) source(ctx context.Context, upload manifest.Upload) (storage.Info, error) {
	return t.hadoop.files.Stat(ctx, storage.Path{Scheme: "file", Path: upload.Source})
}

// upload copies the local dependencies, noting each folder before it can exist.
func (t *transaction) upload(ctx context.Context) error {
	if len(t.Uploads) == 0 {
		return nil
	}
	files := t.hadoop.files
	if err := files.CheckWrite(ctx, t.uploadPath(t.Uploads[0].Dir).Parent()); err != nil {
		return err
	}
	progress := t.Log.Progress("uploading")
	defer progress.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for _, upload := range t.Uploads {
		if ctx.Err() != nil {
			group.Go(func() error { return context.Cause(ctx) })
			break
		}
		t.folders = append(t.folders, t.uploadPath(upload.Dir))
		t.Log.Info("KubernetesUtils", "Uploading file: %s to dest: %s...", upload.Source, upload.Target())
		group.Go(func() error {
			source, err := t.source(ctx, upload)
			if err == nil {
				err = files.Copy(ctx, source, t.uploadPath(upload.Target()), storage.CopyOptions{Progress: progress})
			}
			if err != nil {
				return upload.Failed(err)
			}
			return nil
		})
	}
	return group.Wait()
}
