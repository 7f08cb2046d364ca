package launcher

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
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

func TestCacheThatOthersCanSwap(t *testing.T) {
	shared, temp := t.TempDir(), t.TempDir()
	if err := os.Chmod(shared, 0o777); err != nil {
		t.Fatal(err)
	}
	if path, err := writeForJVM(withVars(env.Vars{"FIRESTEEL_CACHE_DIR": shared + "/cache", "TMPDIR": temp}), ".conf", nil); err != nil || !strings.HasPrefix(path, temp) {
		t.Errorf("wrote %s, %v", path, err)
	}
}

func TestDryRunWritesNothing(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	a := withVars(env.Vars{"FIRESTEEL_CACHE_DIR": cache})
	a.Firesteel.DryRun = true
	planned, _ := writeForJVM(a, ".args", []byte("secret"))
	if exists(cache) {
		t.Error("a dry run made the cache")
	}
	a.Firesteel.DryRun = false
	if path, err := writeForJVM(a, ".args", []byte("secret")); err != nil || path != planned {
		t.Errorf("a run wrote %s, %v; the dry run said %s", path, err, planned)
	}
}

// TestKernelStartedHoursLater follows Jupyter under pyspark: each kernel calls
// spark-submit with the words that the first launch left in its environment.
func TestKernelStartedHoursLater(t *testing.T) {
	for name, defaults := range map[string]string{"a key of ours": "spark.a 1\nspark.firesteel.route auto\n", "a byte-order mark": "\ufeffspark.a 1\n"} {
		dir := t.TempDir()
		host := &env.Host{Dir: dir, Home: dir, ConfDir: dir, Version: "4.3.0", Vars: env.Vars{"FIRESTEEL_CACHE_DIR": dir + "/cache"}}
		if err := errors.Join(os.Mkdir(dir+"/jars", 0o755), os.WriteFile(dir+"/spark-defaults.conf", []byte(defaults), 0o644)); err != nil {
			t.Fatal(err)
		}
		shell, _ := args.Parse(host, []string{args.PySparkShell})
		jupyter, err := SubmitCommand(shell)
		if err != nil {
			t.Fatal(err)
		}
		files, _ := filepath.Glob(dir + "/cache/launch/*")
		for _, file := range files {
			if err := os.Chtimes(file, time.Time{}, time.Now().Add(-2*launchFileLifetime)); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := writeForJVM(shell, ".conf", []byte("another job's")); err != nil {
			t.Fatal(err)
		}
		kernel, err := args.Parse(host, sparkconf.SplitCommand(jupyter.Env["PYSPARK_SUBMIT_ARGS"]))
		if err != nil || kernel.Conf["spark.a"].Text != "1" {
			t.Errorf("%s: the kernel gets %v, %v", name, kernel.Conf, err)
		}
	}
}
