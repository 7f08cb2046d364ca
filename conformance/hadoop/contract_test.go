package hadoop_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/storage"
)

// folder is a place to try a file system in.
type folder struct {
	*storage.FS
	storage.Path
}

func (f folder) put(ctx context.Context, name, content string) error {
	return f.Create(ctx, f.Join(name), storage.CreateOptions{}, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

func (f folder) get(t *testing.T, name string) string {
	t.Helper()
	file := must(f.Open(t.Context(), f.Join(name)))(t)
	defer file.Close()
	return string(must(io.ReadAll(file))(t))
}

func (f folder) wantGone(t *testing.T, name string) {
	t.Helper()
	if _, err := f.Stat(t.Context(), f.Join(name)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("stat %s: %v, want it not to exist", name, err)
	}
}

// contract is what every file system has to do.
func contract(t *testing.T, files *storage.FS, base storage.Path) {
	for name, test := range map[string]func(*testing.T, folder){
		"files": filesContract, "folders": foldersContract, "parallel": parallelContract,
		"failures": failuresContract, "modes": modesContract, "large": largeContract,
	} {
		t.Run(name, func(t *testing.T) { test(t, folder{files, files.Qualify(base).Join(name)}) })
	}
}

func filesContract(t *testing.T, f folder) {
	for _, content := range []string{"a first, longer text", "", "second"} {
		for _, name := range []string{"plain", "new/parents/a b+%20é#?&.jar"} {
			check(t, f.put(t.Context(), name, content))
			info := must(f.Stat(t.Context(), f.Join(name)))(t)
			if got := f.get(t, name); got != content || info.Size != int64(len(content)) || info.Mode.IsDir() || info.ModTime.Year() < 2020 {
				t.Errorf("%s holds %q with %+v, want %q", name, got, info, content)
			}
		}
	}
	f.wantGone(t, "absent")
	f.wantGone(t, "plain/below")
	if _, err := f.Open(t.Context(), f.Join("absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening what is not there: %v", err)
	}
	f.Close()
	check(t, f.put(t.Context(), "plain", "after Close"))
}

func foldersContract(t *testing.T, f folder) {
	check(t, f.MkdirAll(t.Context(), f.Join("empty"), 0o700))
	check(t, f.MkdirAll(t.Context(), f.Join("empty"), 0o700))
	for _, name := range []string{"lib/a.jar", "lib/b.jar", "lib/c.jar", "lib/d.txt", "lib/sub/e.jar", "lib2/f.jar"} {
		check(t, f.put(t.Context(), name, name))
	}
	for pattern, want := range map[string]string{
		"*": "empty lib lib2", "lib/*": "lib/a.jar lib/b.jar lib/c.jar lib/d.txt lib/sub", "*/[af].jar": "lib/a.jar lib2/f.jar",
		"lib": "lib", "empty/*": "", "absent/*": "", "lib/a.jar/*": "",
	} {
		got := strings.ReplaceAll(pathsOf(must(f.Glob(t.Context(), f.Join(pattern)))(t)), f.String()+"/", "")
		if got = strings.ReplaceAll(got, "\n", " "); got != want {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
	for _, name := range []string{"lib/a.jar", "lib", "empty"} {
		if first, second := must(f.RemoveAll(t.Context(), f.Join(name)))(t), must(f.RemoveAll(t.Context(), f.Join(name)))(t); !first || second {
			t.Errorf("removing %s twice: %v, %v", name, first, second)
		}
	}
	f.wantGone(t, "lib/sub/e.jar")
	if got := f.get(t, "lib2/f.jar"); got != "lib2/f.jar" {
		t.Errorf("a neighbour of the removed folder holds %q", got)
	}
}

func parallelContract(t *testing.T, f folder) {
	content := func(i int) string { return strings.Repeat(fmt.Sprint(i, " "), 5000*i) }
	var group errgroup.Group
	group.SetLimit(6)
	for i := range 18 {
		group.Go(func() error { return f.put(t.Context(), fmt.Sprint(i), content(i)) })
	}
	check(t, group.Wait())
	for i := range 18 {
		if f.get(t, fmt.Sprint(i)) != content(i) {
			t.Errorf("file %d has the wrong content", i)
		}
	}
}

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func failuresContract(t *testing.T, f folder) {
	for _, size := range []int64{0, 1000, 11 << 20} {
		for _, fault := range []error{io.EOF, context.Canceled} {
			ctx, cancel := context.WithCancel(t.Context())
			err := f.Create(ctx, f.Join("partial"), storage.CreateOptions{}, func(w io.Writer) error {
				must(io.Copy(w, noise(size)))(t)
				if !errors.Is(fault, context.Canceled) {
					return fault
				}
				cancel()
				_, err := io.Copy(w, noise(1<<40))
				return err
			})
			cancel()
			if !errors.Is(err, fault) {
				t.Errorf("after %d bytes: got %v, want %v", size, err, fault)
			}
			f.wantGone(t, "partial")
		}
	}
	check(t, f.put(t.Context(), "partial", "whole"))
}

func modesContract(t *testing.T, f folder) {
	if f.IsObjectStore(f.Path) {
		return // It has neither modes nor renaming.
	}
	wantMode := func(name string, want fs.FileMode) {
		t.Helper()
		if got := must(f.Stat(t.Context(), f.Join(name)))(t).Mode; got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
	check(t, f.MkdirAll(t.Context(), f.Join("dir"), 0o777))
	wantMode("dir", fs.ModeDir|0o755)
	check(t, f.Chmod(t.Context(), f.Join("dir"), 0o700))
	wantMode("dir", fs.ModeDir|0o700)
	check(t, f.Create(t.Context(), f.Join("exact"), storage.CreateOptions{Mode: 0o660}, func(io.Writer) error { return nil }))
	wantMode("exact", 0o660)
	check(t, f.put(t.Context(), "usual", "kept"))
	wantMode("usual", 0o644)
	if err := f.put(t.Context(), "dir", ""); err == nil {
		t.Error("a file took the place of a folder")
	}
	wantMode("dir", fs.ModeDir|0o700)

	if err := f.Rename(t.Context(), f.Join("exact"), f.Join("usual")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("renaming onto a file: %v", err)
	}
	check(t, f.Rename(t.Context(), f.Join("usual"), f.Join("dir/moved")))
	f.wantGone(t, "usual")
	if got := f.get(t, "dir/moved"); got != "kept" {
		t.Errorf("the moved file holds %q", got)
	}
}

// largeContract spans several blocks and parts.
func largeContract(t *testing.T, f folder) {
	const size = 23<<20 + 7
	sent, read := sha256.New(), sha256.New()
	check(t, f.Create(t.Context(), f.Join("large"), storage.CreateOptions{}, func(w io.Writer) error {
		_, err := io.Copy(io.MultiWriter(w, sent), noise(size))
		return err
	}))
	file := must(f.Open(t.Context(), f.Join("large")))(t)
	defer file.Close()
	if got := must(io.Copy(read, file))(t); got != size || string(sent.Sum(nil)) != string(read.Sum(nil)) {
		t.Errorf("read %d bytes with another checksum, want %d", got, size)
	}
}

// wantFlatMemory fails if an upload holds on to what it has sent. It needs the process to itself.
func wantFlatMemory(t *testing.T, f folder) {
	t.Helper()
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	check(t, f.Create(t.Context(), f.Join("flat"), storage.CreateOptions{}, func(w io.Writer) error {
		must(io.Copy(w, noise(32<<20)))(t)
		before := live()
		must(io.Copy(w, noise(96<<20)))(t)
		if grown := live() - before; grown > 24<<20 {
			t.Errorf("96 MiB more of a file hold %d MiB more memory", grown>>20)
		}
		return nil
	}))
}

func TestLocalFiles(t *testing.T) {
	t.Parallel()
	contract(t, connect(t, bareHost(t), nil), storage.ParsePath("relative"))
}
