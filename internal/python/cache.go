package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// The folders of the cache.
const (
	requests = "requests"
	bundles  = "bundles"
	builds   = "builds"
)

const (
	// keptFor is how long an unused bundle stays.
	keptFor  = 30 * 24 * time.Hour
	lockPoll = 20 * time.Millisecond
)

// A cache is the folder that holds them.
type cache string

func (c cache) dir(name string) string { return filepath.Join(string(c), name) }

// bundle returns the one that a key names. If there is none, one caller builds it and the others wait.
func (c cache) bundle(ctx context.Context, key string, build func(ctx context.Context, work string) (dir, name string, err error)) (*Bundle, error) {
	request := filepath.Join(c.dir(requests), key)
	if bundle, err := c.lookUp(request); !errors.Is(err, fs.ErrNotExist) {
		return bundle, err
	}
	for _, name := range []string{requests, bundles, builds} {
		if err := fileutil.MkdirPrivate(c.dir(name)); err != nil {
			return nil, diag.Hint(err, cacheHint)
		}
	}
	if err := fileutil.CheckTrusted(c.dir(bundles)); err != nil {
		return nil, diag.Hint(err, cacheHint)
	}
	unlock, err := lock(ctx, request)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if bundle, err := c.lookUp(request); !errors.Is(err, fs.ErrNotExist) {
		return bundle, err
	}
	c.prune(key)
	// The folder is a new one each time, since the installer of a killed build may still be writing.
	work, err := os.MkdirTemp(c.dir(builds), key+"-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	dir, name, err := build(ctx, work)
	if err != nil {
		return nil, err
	}
	bundle := &Bundle{filepath.Join(c.dir(bundles), name)}
	// The installer's umask may have let the group write.
	if err := cmp.Or(os.Chmod(dir, 0o755), os.Rename(dir, bundle.Dir)); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	bundle.touch()
	return bundle, fileutil.WriteAtomic(request, 0o644, []byte(name))
}

const cacheHint = "set FIRESTEEL_CACHE_DIR to a folder that you, and only you, can write"

// lookUp returns fs.ErrNotExist if the request is new, or its bundle is gone.
func (c cache) lookUp(request string) (*Bundle, error) {
	name, err := os.ReadFile(request)
	if err != nil || !strings.HasPrefix(string(name), namePrefix) {
		return nil, fs.ErrNotExist
	}
	bundle := &Bundle{filepath.Join(c.dir(bundles), filepath.Base(string(name)))}
	// It is code that the job will run.
	if err := fileutil.CheckTrusted(bundle.Dir); err != nil {
		return nil, diag.Hint(fmt.Errorf("the cached packages cannot be used: %w", err), cacheHint)
	}
	bundle.touch()
	return bundle, nil
}

// touch records a use, unless the cache is read-only.
func (b *Bundle) touch() { _ = os.Chtimes(b.Dir, time.Time{}, time.Now()) }

// lock takes the lock for a path. The kernel releases it if this process dies.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	l := flock.New(path + ".lock")
	if _, err := l.TryLockContext(ctx, lockPoll); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return func() { _ = l.Close() }, nil
}

// prune removes what has lain unused for long, and the killed builds of a key whose lock is held.
func (c cache) prune(key string) {
	unused := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && time.Since(info.ModTime()) > keptFor
	}
	entries, _ := os.ReadDir(c.dir(bundles))
	for _, entry := range entries {
		path := filepath.Join(c.dir(bundles), entry.Name())
		if !unused(path) {
			continue
		}
		if entry.IsDir() {
			// Half a bundle must not keep its name.
			_ = os.Rename(path, filepath.Join(c.dir(builds), key+"-"+entry.Name()))
		} else if bundle, _, _ := strings.Cut(entry.Name(), "."); bundle == "" || !exists(filepath.Join(c.dir(bundles), bundle)) {
			_ = os.Remove(path)
		}
	}
	entries, _ = os.ReadDir(c.dir(builds))
	for _, entry := range entries {
		if path := filepath.Join(c.dir(builds), entry.Name()); strings.HasPrefix(entry.Name(), key) || unused(path) {
			_ = os.RemoveAll(path)
		}
	}
}
