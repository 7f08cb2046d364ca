package fileutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for content, wantRecoded := range map[string]bool{"é=1": false, "\ufeffé=1": true, "\xff\xfe\xe9\x00=\x001\x00": true, "\xfe\xff\x00\xe9\x00=\x001": true} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		if text, recoded, err := ReadText(path); err != nil || text != "é=1" || recoded != wantRecoded {
			t.Errorf("%q: got %q, %t, %v", content, text, recoded, err)
		}
	}
	if _, _, err := ReadText("/dev/zero"); err == nil {
		t.Error("an endless file was read")
	}
}

func TestFIFO(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, syscall.Mkfifo(fifo, 0o600))
	written := make(chan error)
	go func() { written <- os.WriteFile(fifo, []byte("late"), 0) }()
	if got, err := ReadFile(t.Context(), fifo); err != nil || string(got) != "late" {
		t.Errorf("got %q, %v", got, err)
	}
	must(t, <-written)
	for _, name := range []string{"no writer", "a silent writer"} {
		if name == "a silent writer" {
			writer, err := os.OpenFile(fifo, os.O_RDWR, 0)
			must(t, err)
			defer writer.Close()
		}
		cause := errors.New("the deadline")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, cause)
		if got, err := ReadFile(ctx, fifo); !errors.Is(err, cause) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		cancel()
	}
}

func TestCancelledReadLeavesOtherReadersOfAFIFOWaiting(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, syscall.Mkfifo(fifo, 0o600))
	read := make(chan string, 1)
	go func() {
		got, _ := ReadFile(t.Context(), fifo)
		read <- string(got)
	}()
	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if got, err := ReadFile(ctx, fifo); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a read with no writer got %q, %v", got, err)
		}
		cancel()
	}
	select {
	case got := <-read:
		t.Fatalf("the other reader got %q before anything was written", got)
	case <-time.After(20 * time.Millisecond):
	}
	must(t, os.WriteFile(fifo, []byte("token"), 0))
	if got := <-read; got != "token" {
		t.Errorf("the other reader got %q", got)
	}
}

func TestPipesThatEndEmpty(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, syscall.Mkfifo(fifo, 0o600))
	go func() { _ = os.WriteFile(fifo, nil, 0) }()
	// A shell's <(true) names a pipe whose writer may be gone already.
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	must(t, writer.Close())
	for _, path := range []string{fifo, fmt.Sprint("/dev/fd/", reader.Fd())} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		if got, err := ReadFile(ctx, path); err != nil || len(got) > 0 {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
		cancel()
	}
}

func TestFailedReplaceLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	must(t, WriteAtomic(dir+"/file", 0o666, []byte("old")))
	full := errors.New("full")
	if err := Replace(dir+"/file", 0o600, func(*os.File) error { return full }); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	entries, _ := os.ReadDir(dir)
	content, _ := os.ReadFile(dir + "/file")
	if info, err := os.Stat(dir + "/file"); err != nil || info.Mode() != 0o666 || len(entries) != 1 || string(content) != "old" {
		t.Errorf("left %v, with %q and %v", entries, content, info)
	}
}

func TestTrust(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]fs.FileMode{"own": 0o755, "open": 0o777, "sticky": 0o777 | fs.ModeSticky} {
		must(t, errors.Join(MkdirPrivate(dir+"/"+name+"/cache"), os.Chmod(dir+"/"+name, mode)))
	}
	for link, target := range map[string]string{"own/to-open": "../open/cache", "open/to-own": dir + "/own/cache", "to-own": "own", "circle": "circle"} {
		must(t, os.Symlink(target, dir+"/"+link))
	}
	trusted := map[string]bool{
		"own/cache": true, "sticky/cache": true, "to-own/cache": true,
		"open/cache": false, "sticky": false, "own/to-open": false, "open/to-own": false, "circle": false, "missing": false,
	}
	// Only root can give a folder away.
	if must(t, MkdirPrivate(dir+"/theirs/cache")); os.Chown(dir+"/theirs", 54321, -1) == nil {
		trusted["theirs/cache"] = false
	}
	for path, want := range trusted {
		if err := CheckTrusted(dir + "/" + path); want != (err == nil) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if MkdirPrivate(dir+"/open") == nil || MkdirPrivate(dir+"/to-own") == nil {
		t.Error("an open folder or a link passes for private")
	}
}
