package storage_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

func copyTree(t *testing.T, from string, options storage.CopyOptions) (to string, err error) {
	files, to := newFS(t, "4.1.0", ""), filepath.Join(t.TempDir(), "copy")
	source, err := files.Stat(t.Context(), storage.ParsePath(from))
	if err != nil {
		t.Fatal(err)
	}
	return to, files.Copy(t.Context(), source, storage.ParsePath(to), options)
}

func TestCopyShowsProgressOnATerminal(t *testing.T) {
	from, megabyte := t.TempDir(), strings.Repeat("x", 1<<20)
	lab.WriteFile(t, filepath.Join(from, "a"), megabyte)
	lab.WriteFile(t, filepath.Join(from, "below", "b"), strings.Repeat(megabyte, 3))
	for _, terminal := range []bool{true, false} {
		var screen strings.Builder
		progress := sparklog.New(&screen, terminal).Progress("Uploading")
		to, err := copyTree(t, from, storage.CopyOptions{Progress: progress})
		if progress.Close(); err != nil || len(lab.ReadFile(t, filepath.Join(to, "below", "b"))) != 3<<20 {
			t.Fatalf("the copy is not whole: %v", err)
		}
		if !terminal {
			if screen.Len() > 0 {
				t.Errorf("without a terminal it printed %q", &screen)
			}
			continue
		}
		const clearLine = "\r\x1b[K"
		if text := screen.String(); !strings.HasPrefix(text, clearLine+"Uploading [                        ] 0/4 MB"+clearLine) ||
			!strings.Contains(text, clearLine+"Uploading [============            ] 2/4 MB"+clearLine) ||
			!strings.HasSuffix(text, clearLine+"Uploading [========================] 4/4 MB"+clearLine) {
			t.Errorf("the terminal got %q", text)
		}
	}
}

func TestCopyStopsAtALoopOfLinks(t *testing.T) {
	from := t.TempDir()
	for _, name := range []string{"a", "b"} {
		if err := os.Symlink(".", filepath.Join(from, name)); err != nil {
			t.Fatal(err)
		}
	}
	to, err := copyTree(t, from, storage.CopyOptions{})
	if _, absent := os.Stat(to); err == nil || !strings.Contains(err.Error(), "nested") || absent == nil {
		t.Errorf("got %v, and for the target %v", err, absent)
	}
}
