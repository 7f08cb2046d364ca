package yarn

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/storage"
)

// inspectRemoteFiles completes the manifest with what only the servers know.
func (j *job) inspectRemoteFiles(ctx context.Context) (err error) {
	if !j.manifest.complete {
		if j.manifest, err = j.listFiles(ctx, func(storage.Path) bool { return true }); err != nil {
			return err
		}
	}
	var readable []*resource
	for _, r := range j.manifest.resources {
		r.inPlace = !r.libraries && !onThisMachine(r.source) && j.files.Same(ctx, r.source, j.stagingRoot)
		if !r.inPlace {
			continue
		}
		if r.stored.Path, err = j.files.Resolve(r.stored.Path); err != nil {
			return err
		}
		if r.stored.Mode&0o004 != 0 {
			readable = append(readable, r)
		}
	}
	return j.markPublic(ctx, readable)
}

// markPublic marks those of the files that anybody can reach: the NodeManager
// fetches a public file as itself.
func (c *client) markPublic(ctx context.Context, readable []*resource) error {
	type folder struct {
		path     storage.Path
		passable bool
	}
	var folders []*folder
	byPath := map[storage.Path]*folder{}
	for _, r := range readable {
		for _, dir := range ancestors(r.stored.Path) {
			if byPath[dir] == nil {
				byPath[dir] = &folder{path: dir}
				folders = append(folders, byPath[dir])
			}
		}
	}
	err := forEach(ctx, folders, func(ctx context.Context, f *folder) error {
		info, err := c.files.Stat(ctx, f.path)
		if f.passable = info.Mode&0o001 != 0; errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	})
	for _, r := range readable {
		r.public = !slices.ContainsFunc(ancestors(r.stored.Path), func(dir storage.Path) bool { return !byPath[dir].passable })
	}
	return err
}

func ancestors(p storage.Path) (dirs []storage.Path) {
	for ; p != p.Parent(); p = p.Parent() {
		dirs = append(dirs, p.Parent())
	}
	return dirs
}
