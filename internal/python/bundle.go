package python

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// The names in a bundle, which sitecustomize.py has too.
const (
	namePrefix     = "firesteel-python-"
	startupFile    = "sitecustomize.py"
	needsFile      = "needs.json"
	packagesFolder = "site-packages"
	innerArchive   = "packages.tar.gz"
)

// A Bundle is a folder of installed packages. A Python that starts with that
// folder on PYTHONPATH, or with its Zip, can import them.
type Bundle struct{ Dir string }

// Name stands for the content. The folder has to keep it wherever it is unpacked.
func (b *Bundle) Name() string { return filepath.Base(b.Dir) }

// Tarball returns the path of the folder as a .tar.gz, for a cluster that unpacks archives before Python starts.
func (b *Bundle) Tarball(ctx context.Context) (string, error) {
	return b.archive(ctx, ".tar.gz", b.writeTarball)
}

// Zip returns the path of a zip that unpacks itself when Python starts. Python
// cannot load compiled extensions from a zip.
func (b *Bundle) Zip(ctx context.Context) (string, error) { return b.archive(ctx, ".zip", b.writeZip) }

func (b *Bundle) archive(ctx context.Context, suffix string, write func(context.Context, io.Writer) error) (string, error) {
	path := b.Dir + suffix
	if fileutil.IsRegular(path) {
		return path, nil
	}
	unlock, err := lock(ctx, b.Dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	if fileutil.IsRegular(path) {
		return path, nil
	}
	return path, fileutil.Replace(path, 0o644, func(file *os.File) error {
		w := bufio.NewWriterSize(file, 1<<20)
		if err := cmp.Or(write(ctx, w), w.Flush()); err != nil {
			return err
		}
		// Before 3.13, Python cannot import from the zip format for larger files.
		if size, _ := file.Seek(0, io.SeekCurrent); suffix == ".zip" && size >= math.MaxUint32 {
			return fmt.Errorf("the packages take %d MiB, which is over the limit of 4 GiB", size>>20)
		}
		return nil
	})
}

// fileTime is any time that tar does not warn of.
var fileTime = time.Unix(1_600_000_000, 0)

func (b *Bundle) writeTarball(ctx context.Context, w io.Writer) error {
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
	archive := tar.NewWriter(compressed)
	err := eachFile(b.Dir, func(name string, info fs.FileInfo, content io.Reader) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: portableMode(info), ModTime: fileTime})
		if err == nil {
			_, err = io.Copy(archive, content)
		}
		return cmp.Or(err, context.Cause(ctx))
	})
	return cmp.Or(err, errors.Join(archive.Close(), compressed.Close()))
}

// writeZip keeps the packages in one entry, since Python reads a zip's whole index at each start.
func (b *Bundle) writeZip(ctx context.Context, w io.Writer) error {
	archive := zip.NewWriter(w)
	for _, name := range []string{startupFile, needsFile} {
		text, err := os.ReadFile(filepath.Join(b.Dir, name))
		if err != nil {
			return err
		}
		if err := addToZip(archive, name, text); err != nil {
			return err
		}
	}
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: innerArchive})
	if err != nil {
		return err
	}
	return cmp.Or(b.writeTarball(ctx, entry), archive.Close())
}

// addToZip adds a file without compressing it.
func addToZip(archive *zip.Writer, name string, content []byte) error {
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name})
	if err == nil {
		_, err = entry.Write(content)
	}
	return err
}
