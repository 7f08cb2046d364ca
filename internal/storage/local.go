package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// localStore is file:. It writes no .crc files, which Hadoop does not need.
type localStore struct {
	// owners remembers the name of each uid.
	owners sync.Map
}

func newLocal(_ *FS, root Path) (store, error) {
	if root.Authority != "" {
		return nil, fmt.Errorf("a file: URI cannot name the host %s: write file:///%[1]s for a folder", root.Authority)
	}
	return &localStore{}, nil
}

// missing makes a file in the place of a folder read as Hadoop reads it.
func missing(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	}
	return err
}

func (l *localStore) stat(_ context.Context, p Path) (Info, error) {
	info, err := os.Stat(p.Path)
	if err != nil {
		return Info{}, missing(err)
	}
	return Info{
		Path: p, Size: info.Size(), ModTime: info.ModTime().Truncate(time.Millisecond),
		Mode: info.Mode() & (fs.ModePerm | fs.ModeDir), Owner: l.account(info.Sys().(*syscall.Stat_t).Uid), Replication: 1,
	}, nil
}

// account returns the name of a uid, or its digits if it has none.
func (l *localStore) account(id uint32) string {
	name := strconv.FormatUint(uint64(id), 10)
	if known, ok := l.owners.Load(name); ok {
		return known.(string)
	}
	uid := name
	if account, err := user.LookupId(uid); err == nil {
		name = account.Username
	}
	l.owners.Store(uid, name)
	return name
}

func (l *localStore) list(ctx context.Context, dir Path) ([]Info, error) {
	entries, err := os.ReadDir(dir.Path)
	if err != nil {
		return nil, missing(err)
	}
	var infos []Info
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") && strings.HasSuffix(entry.Name(), ".crc") {
			continue // Hadoop hides its checksum files.
		}
		if info, err := l.stat(ctx, dir.Join(entry.Name())); err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return infos, nil
}

// mkdirAll leaves the parents to the process's umask, as Hadoop does.
func (*localStore) mkdirAll(_ context.Context, dir Path, mode fs.FileMode) error {
	if err := os.MkdirAll(dir.Parent().Path, 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(dir.Path, mode); err != nil {
		return os.MkdirAll(dir.Path, mode) // It accepts a folder that is there.
	}
	return os.Chmod(dir.Path, mode)
}

func (*localStore) chmod(_ context.Context, p Path, mode fs.FileMode) error {
	return os.Chmod(p.Path, mode)
}

func (*localStore) create(ctx context.Context, p Path, options CreateOptions, write func(io.Writer) error) error {
	file, err := os.OpenFile(p.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, options.Mode)
	if errors.Is(err, fs.ErrNotExist) {
		return errNoParent
	} else if err != nil {
		return err
	}
	if err = file.Chmod(options.Mode); err == nil {
		err = write(contextWriter{ctx, file})
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(p.Path) // The first error says more.
	}
	return err
}

type contextWriter struct {
	ctx context.Context
	w   io.Writer
}

func (w contextWriter) Write(p []byte) (int, error) {
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	return w.w.Write(p)
}

func (*localStore) open(_ context.Context, p Path) (io.ReadCloser, error) {
	file, err := os.Open(p.Path)
	if err != nil {
		return nil, missing(err)
	}
	return file, nil
}

func (*localStore) openRange(_ context.Context, p Path, offset, length int64) (io.ReadCloser, error) {
	file, err := os.Open(p.Path)
	if err != nil {
		return nil, missing(err)
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

// rename links a file first, since only that refuses to replace one on every
// system. os.Rename replaces no folder.
func (*localStore) rename(_ context.Context, from, to Path) error {
	if info, err := os.Lstat(from.Path); err == nil && info.IsDir() {
		return os.Rename(from.Path, to.Path)
	}
	if err := os.Link(from.Path, to.Path); err != nil {
		return err
	}
	return os.Remove(from.Path)
}

func (*localStore) removeAll(_ context.Context, p Path) (bool, error) {
	if _, err := os.Lstat(p.Path); err != nil {
		return false, unlessMissing(missing(err))
	}
	return true, os.RemoveAll(p.Path)
}

func (*localStore) close() {}
