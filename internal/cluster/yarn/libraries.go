package yarn

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// settingLibCache turns the library cache on.
const settingLibCache = "yarn.libCache"

// libraries are the jars of the Spark installation, which are shipped as one archive.
type libraries struct {
	dir  string
	jars []fs.FileInfo
}

func findLibraries(dir string) libraries {
	return libraries{dir, slices.DeleteFunc(plainFiles(dir), func(file fs.FileInfo) bool {
		return !strings.HasSuffix(strings.ToLower(file.Name()), ".jar")
	})}
}

func (l libraries) write(w io.Writer) error {
	a := newArchive(w)
	for _, jar := range l.jars {
		a.addFile(jar.Name(), filepath.Join(l.dir, jar.Name()))
	}
	return a.close()
}

// digest returns the SHA-256 of the archive, and sends the archive to w as well.
func (l libraries) digest(w io.Writer) (string, error) {
	sum := sha256.New()
	err := l.write(io.MultiWriter(sum, w))
	return hex.EncodeToString(sum.Sum(nil)), err
}

// stamp changes whenever a jar does. The time of the last change to a file's
// inode is in it because a copy can keep the size and the modification time.
func (l libraries) stamp() string {
	sum := sha256.New()
	for _, jar := range l.jars {
		var inode unix.Stat_t
		path := filepath.Join(l.dir, jar.Name())
		err := unix.Stat(path, &inode)
		fmt.Fprintln(sum, path, inode.Size, inode.Mtim, inode.Ctim, err)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (s *stager) storeLibraries(ctx context.Context) (storage.Info, error) {
	libs := findLibraries(s.Host.Abs(s.Host.JarsDir()))
	if s.cachesLibraries {
		return s.cachedLibraries(ctx, libs)
	}
	s.Log.Warn(sparkLogger, "Neither %s nor %s is set, falling back to uploading libraries under SPARK_HOME.", keyJars, keyArchive)
	return s.uploadLibraries(ctx, libs, libs.write)
}

func (s *stager) uploadLibraries(ctx context.Context, libs libraries, write func(io.Writer) error) (storage.Info, error) {
	for _, jar := range libs.jars {
		s.progress.Expect(jar.Size())
	}
	return s.upload(ctx, asURI(s.locate(libs.dir)).String(), libsLink+".zip", func(w io.Writer) error {
		return write(io.MultiWriter(w, s.progress))
	})
}

// cachedLibraries returns the archive from the user's cache on the cluster. A
// new one is uploaded to the staging folder and then renamed, so that the cache
// never holds half a file, and of several first submissions one wins.
func (s *stager) cachedLibraries(ctx context.Context, libs libraries) (storage.Info, error) {
	cache, err := s.openCache(ctx)
	if err != nil {
		return storage.Info{}, err
	}
	digest, err := s.rememberedDigest(libs)
	if err != nil {
		return storage.Info{}, err
	}
	entry := func() storage.Path { return cache.Join("spark-libs-" + digest + ".zip") }
	if info, err := s.files.Stat(ctx, entry()); !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			s.Log.Info(sparkLogger, "Reusing Spark's libraries in %s", info.Path)
		}
		return info, err
	}
	// The name comes from the bytes that are sent, in case a jar has just been replaced.
	uploaded, err := s.uploadLibraries(ctx, libs, func(w io.Writer) (err error) {
		digest, err = libs.digest(w)
		return err
	})
	if err != nil {
		return storage.Info{}, err
	}
	if err = s.files.Rename(ctx, uploaded.Path, entry()); errors.Is(err, fs.ErrExist) {
		_, err = s.files.RemoveAll(ctx, uploaded.Path)
	}
	if err != nil {
		return storage.Info{}, fmt.Errorf("keeping Spark's libraries in %s: %w", cache, err)
	}
	s.Log.Info(sparkLogger, "Keeping Spark's libraries in %s", entry())
	return s.files.Stat(ctx, entry())
}

// openCache returns the cache's folder. Jobs run what is in it, so it has to be the user's alone.
func (s *stager) openCache(ctx context.Context) (storage.Path, error) {
	cache := s.dir.Parent().Parent().Join(".firesteel-libs")
	if err := s.files.MkdirAll(ctx, cache, 0o700); err != nil {
		return cache, fmt.Errorf("making the library cache: %w", err)
	}
	// On a local disk, files belong to the account and not to the Hadoop user.
	owner := s.user.Short
	if cache.Scheme == "file" {
		owner = s.Properties.User()
	}
	info, err := s.files.Stat(ctx, cache)
	if err == nil && (info.Owner != owner || info.Mode&0o077 != 0) {
		err = diag.Hint(fmt.Errorf("the library cache %s is not private to %s: it has owner %s and mode %o", cache, owner, info.Owner, info.Mode.Perm()),
			"delete it, or unset spark.firesteel.%s", settingLibCache)
	}
	return cache, err
}

// rememberedDigest saves reading hundreds of megabytes for each submission.
func (s *stager) rememberedDigest(libs libraries) (string, error) {
	dir, err := s.Host.CacheDir()
	if err != nil {
		return libs.digest(io.Discard)
	}
	note := filepath.Join(dir, "yarn-libs", libs.stamp())
	// A note that is still being written is too short.
	if text, _ := os.ReadFile(note); len(text) == hex.EncodedLen(sha256.Size) {
		return string(text), nil
	}
	digest, err := libs.digest(io.Discard)
	if err == nil && os.MkdirAll(filepath.Dir(note), 0o700) == nil {
		_ = os.WriteFile(note, []byte(digest), 0o600) // The cache may be read-only.
	}
	return digest, err
}
