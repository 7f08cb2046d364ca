package storage

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

const (
	// maxDepth stops the copy of a folder that holds a link to itself.
	maxDepth = 32
	// parallelFiles is how many files of one tree are on their way at once.
	parallelFiles = 4
)

// CopyOptions say how to write a copy.
type CopyOptions struct {
	// File applies to each file.
	File CreateOptions
	// DirMode is the mode of each folder, less Hadoop's umask. Zero means 0777.
	DirMode fs.FileMode
	// Progress, if it is not nil, is told the size of the tree and counts its bytes.
	Progress *sparklog.Progress
}

// Copy copies a file or a tree, as Stat described it, from any store to any
// other. It follows links, as Hadoop does. If it fails, the caller removes the
// target: files that were complete by then are left.
func (f *FS) Copy(ctx context.Context, from Info, to Path, options CopyOptions) error {
	entries, err := f.walk(ctx, nil, copyEntry{from, to}, 0)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.from.Mode.IsDir() {
			if err := f.MkdirAll(ctx, entry.to, cmp.Or(options.DirMode, fs.ModePerm)); err != nil {
				return err
			}
		} else if options.Progress != nil {
			options.Progress.Expect(entry.from.Size)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for _, entry := range entries {
		if !entry.from.Mode.IsDir() {
			group.Go(func() error { return f.copyFile(ctx, entry, options) })
		}
	}
	return group.Wait()
}

type copyEntry struct {
	from Info
	to   Path
}

// walk appends an entry and all that is below it, each folder before its content.
func (f *FS) walk(ctx context.Context, entries []copyEntry, entry copyEntry, depth int) ([]copyEntry, error) {
	if entries = append(entries, entry); !entry.from.Mode.IsDir() {
		return entries, nil
	}
	if depth == maxDepth {
		return nil, fmt.Errorf("folders are nested more than %d deep", maxDepth)
	}
	children, err := f.List(ctx, entry.from.Path)
	for _, child := range children {
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			entries, err = f.walk(ctx, entries, copyEntry{child, entry.to.Join(child.Path.Name())}, depth+1)
		}
	}
	return entries, err
}

func (f *FS) copyFile(ctx context.Context, entry copyEntry, options CopyOptions) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	file, err := f.Open(ctx, entry.from.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	var source io.Reader = file
	if options.Progress != nil {
		source = io.TeeReader(file, options.Progress)
	}
	return f.Create(ctx, entry.to, options.File, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}
