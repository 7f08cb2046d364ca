package kubernetes

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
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

// upload copies the local dependencies, noting each folder before it can exist.
func (t *transaction) upload(ctx context.Context) error {
	if len(t.Uploads) == 0 {
		return nil
	}
	progress := t.Log.Progress("uploading")
	defer progress.Close()
	for _, upload := range t.Uploads {
		info, err := os.Stat(upload.Source)
		if err != nil {
			return uploadFailed(upload, err)
		}
		progress.Expect(info.Size())
	}
	if err := t.files.CheckWrite(ctx, t.uploadPath(t.Uploads[0].Dir).Parent()); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for _, upload := range t.Uploads {
		if ctx.Err() != nil {
			group.Go(ctx.Err)
			break
		}
		t.folders = append(t.folders, t.uploadPath(upload.Dir))
		t.Log.Info("KubernetesUtils", "Uploading file: %s to dest: %s...", upload.Source, upload.Target())
		group.Go(func() error {
			if err := t.copyTree(ctx, upload.Source, t.uploadPath(upload.Target()), progress); err != nil {
				return uploadFailed(upload, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func uploadFailed(upload manifest.Upload, err error) error {
	return fmt.Errorf("Uploading file %s failed... %w", upload.Source, err)
}

// copyTree follows links, as Hadoop does. The system ends a loop of them.
func (t *transaction) copyTree(ctx context.Context, source string, target storage.Path, progress *sparklog.Progress) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return t.files.Create(ctx, target, storage.CreateOptions{}, func(w io.Writer) error {
			_, err := io.Copy(w, io.TeeReader(file, progress))
			return err
		})
	}
	names, err := file.Readdirnames(0)
	if err != nil {
		return err
	}
	if err := t.files.MkdirAll(ctx, target, fs.ModePerm); err != nil {
		return err
	}
	for _, name := range names {
		if err := t.copyTree(ctx, filepath.Join(source, name), target.Join(name), progress); err != nil {
			return err
		}
	}
	return nil
}
