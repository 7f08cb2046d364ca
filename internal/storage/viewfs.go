package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
)

// viewStore is viewfs:, which passes each call on to the file system that is
// mounted at its path. The folders that only lead to mount points exist nowhere else.
type viewStore struct {
	mountTable
	files *FS
}

func newViewFS(f *FS, root Path) (store, error) {
	table, err := readMountTable(f.conf, f.host.Version, root)
	return &viewStore{table, f}, err
}

// Resolve returns the path that a viewfs: path stands for. Any other path, and
// one with no mount point above it, is only qualified. It asks no server.
func (f *FS) Resolve(p Path) (Path, error) {
	if p = f.Qualify(p); p.Scheme != viewScheme {
		return p, nil
	}
	s, p, err := f.find(p)
	if err != nil {
		return p, err
	}
	if target, ok := s.(*viewStore).resolve(p.Path); ok {
		return target, nil
	}
	return p, nil
}

// targetRoots returns the file systems that a viewfs leads to, and any other as it is.
func (f *FS) targetRoots(root Path) ([]Path, error) {
	if root.Scheme != viewScheme {
		return []Path{root}, nil
	}
	s, _, err := f.find(root)
	if err != nil {
		return nil, err
	}
	var roots []Path
	links := s.(*viewStore).links
	for _, point := range slices.Sorted(maps.Keys(links)) {
		roots = append(roots, links[point].root())
	}
	return roots, nil
}

var errNotMounted = fmt.Errorf("no file system is mounted there: %w", fs.ErrNotExist)

// target returns the store that is mounted at a path, and the path within it.
func (v *viewStore) target(p Path) (store, Path, error) {
	target, ok := v.resolve(p.Path)
	if !ok {
		return nil, p, errNotMounted
	}
	return v.files.find(target)
}

func (v *viewStore) stat(ctx context.Context, p Path) (Info, error) {
	var info Info
	s, target, err := v.target(p)
	if err == nil {
		info, err = s.stat(ctx, target)
	}
	if errors.Is(err, fs.ErrNotExist) && len(v.children(p.Path)) > 0 {
		info, err = Info{Mode: fs.ModeDir | 0o555, Owner: v.files.user.Short}, nil
	}
	info.Path = p
	return info, err
}

func (v *viewStore) list(ctx context.Context, dir Path) ([]Info, error) {
	var entries []Info
	s, target, err := v.target(dir)
	if err == nil {
		entries, err = s.list(ctx, target)
	}
	mounts := v.children(dir.Path)
	if unlessMissing(err) != nil || err != nil && len(mounts) == 0 {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry Info) bool { return slices.Contains(mounts, entry.Path.Name()) })
	for i := range entries {
		entries[i].Path = dir.Join(entries[i].Path.Name())
	}
	for _, name := range mounts {
		// Hadoop lists a mount point as a symbolic link, so a wildcard does not lead into it.
		if _, mounted := v.links[dir.Join(name).Path]; mounted && v.files.conf.Bool("fs.viewfs.mount.links.as.symlinks", true) {
			entries = append(entries, Info{Path: dir.Join(name), Mode: fs.ModeSymlink | 0o555, Owner: v.files.user.Short})
		} else if info, err := v.stat(ctx, dir.Join(name)); err == nil {
			entries = append(entries, info)
		} else if unlessMissing(err) != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (v *viewStore) mkdirAll(ctx context.Context, dir Path, mode fs.FileMode) error {
	if len(v.children(dir.Path)) > 0 {
		return nil
	}
	s, target, err := v.target(dir)
	if err != nil {
		return err
	}
	return s.mkdirAll(ctx, target, mode)
}

func (v *viewStore) chmod(ctx context.Context, p Path, mode fs.FileMode) error {
	s, target, err := v.target(p)
	if err != nil {
		return err
	}
	return s.chmod(ctx, target, mode)
}

func (v *viewStore) create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error {
	s, target, err := v.target(p)
	if err != nil {
		return err
	}
	return s.create(ctx, target, options, write)
}

func (v *viewStore) open(ctx context.Context, p Path) (io.ReadCloser, error) {
	s, target, err := v.target(p)
	if err != nil {
		return nil, err
	}
	return s.open(ctx, target)
}

func (v *viewStore) openRange(ctx context.Context, p Path, offset, length int64) (io.ReadCloser, error) {
	_, target, err := v.target(p)
	if err != nil {
		return nil, err
	}
	return v.files.OpenRange(ctx, target, offset, length)
}

// checkMovable keeps a call on a mount point from reaching all of its target.
func (v *viewStore) checkMovable(p Path) error {
	if _, mounted := v.links[p.Path]; mounted || len(v.children(p.Path)) > 0 {
		return fmt.Errorf("it is part of the mount table: %w", fs.ErrPermission)
	}
	return nil
}

func (v *viewStore) rename(ctx context.Context, from, to Path) error {
	s, source, err1 := v.target(from)
	_, destination, err2 := v.target(to)
	if err := errors.Join(err1, err2, v.checkMovable(from), v.checkMovable(to)); err != nil {
		return err
	}
	if source.root() != destination.root() {
		return errors.New(to.String() + " is on another file system")
	}
	return s.rename(ctx, source, destination)
}

func (v *viewStore) removeAll(ctx context.Context, p Path) (bool, error) {
	if err := v.checkMovable(p); err != nil {
		return false, err
	}
	s, target, err := v.target(p)
	if err != nil {
		return false, unlessMissing(err)
	}
	return s.removeAll(ctx, target)
}

// close has nothing to do: the targets are among the stores of FS.
func (*viewStore) close() {}
