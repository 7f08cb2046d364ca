package launcher

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
)

func withVars(vars env.Vars) *args.Arguments { return &args.Arguments{Host: &env.Host{Vars: vars}} }

func TestOldFilesGo(t *testing.T) {
	a := withVars(env.Vars{"FIRESTEEL_CACHE_DIR": t.TempDir()})
	old, err := writeForJVM(a, ".conf", []byte("old"))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(old, time.Time{}, time.Now().Add(-2*launchFileLifetime)); err != nil {
		t.Fatal(err)
	}
	recent, _ := writeForJVM(a, ".conf", []byte("recent"))
	newest, _ := writeForJVM(a, ".conf", []byte("newest"))
	if left, _ := filepath.Glob(filepath.Dir(old) + "/*"); len(left) != 2 || !strings.Contains(recent+newest, left[0]) || !strings.Contains(recent+newest, left[1]) {
		t.Errorf("left: %q; want %s and %s", left, recent, newest)
	}
}

func TestSharedTemporaryDirectory(t *testing.T) {
	temp := t.TempDir()
	a := withVars(env.Vars{"FIRESTEEL_CACHE_DIR": "/dev/null/cache", "TMPDIR": temp})
	if path, err := writeForJVM(a, ".conf", nil); err != nil || !strings.HasPrefix(path, temp) {
		t.Fatalf("with a read-only cache: %s, %v", path, err)
	}
	if err := os.Chmod(filepath.Join(temp, "firesteel-"+strconv.Itoa(os.Getuid())), 0o777); err != nil {
		t.Fatal(err)
	}
	if path, err := writeForJVM(a, ".conf", nil); err == nil {
		t.Errorf("wrote %s where others can replace it", path)
	}
}
