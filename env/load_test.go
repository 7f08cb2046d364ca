package env_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func fakeHome(t *testing.T, dir string) string {
	t.Helper()
	lab.WriteFile(t, dir+"/bin/spark-submit", "")
	lab.WriteFile(t, dir+"/jars/spark-core_2.12-3.5.7.jar", "")
	return dir
}

func TestFindsHome(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	home, other := fakeHome(t, root+"/spark"), fakeHome(t, root+"/other")
	lab.WriteFile(t, root+"/local/bin/elsewhere", "")
	if err := os.Symlink(home+"/bin/spark-submit", root+"/local/bin/spark-submit"); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		env.Process
		want string
	}{
		"SPARK_HOME first":       {env.Process{Environ: []string{"SPARK_HOME=" + other}, Program: home + "/bin/spark-submit"}, other},
		"around the program":     {env.Process{Environ: []string{"PATH=" + other + "/bin"}, Program: "spark/bin/spark-submit"}, home},
		"around a link's target": {env.Process{Program: root + "/local/bin/spark-submit"}, home},
		"on PATH":                {env.Process{Environ: []string{"PATH=/missing:local/bin"}, Program: root + "/local/bin/elsewhere"}, home},
		"not searched for":       {env.Process{Environ: []string{"PATH=" + home + "/bin"}, NoSearch: true}, ""},
	} {
		c.Dir = root
		host, err := env.Load(c.Process)
		if err != nil || host.Home != c.want || host.Vars["SPARK_HOME"] != c.want || c.want != "" && host.Version+" "+host.Scala != "3.5.7 2.12" {
			t.Errorf("%s: %+v, %v; want the home %q", name, host, err, c.want)
		}
	}
}

// TestFindsPipInstall expects the answer of the script that stock asks.
func TestFindsPipInstall(t *testing.T) {
	site := filepath.Dir(lab.Spark(t, lab.Newest()))
	vars := lab.Vars(t, "")
	delete(vars, "SPARK_HOME")
	vars["PYTHONPATH"] = site
	want := strings.TrimSpace(lab.Run(t, lab.Command(vars, "python3", site+"/bin/find_spark_home.py")).Stdout)
	vars["PATH"] = site + "/bin:" + vars["PATH"]
	vars["PYSPARK_DRIVER_PYTHON"] = "false"
	host, err := env.Load(env.Process{Environ: vars.List(), Dir: t.TempDir(), Program: site + "/bin/spark-submit"})
	if err != nil || want == "" || host.Home != want || host.Version != lab.Newest() {
		t.Errorf("%+v, %v; want the home %q", host, err, want)
	}
}

func TestSparkEnv(t *testing.T) {
	load := func(script string) (*env.Host, error) {
		home := fakeHome(t, filepath.Join(t.TempDir(), "a $(home)"))
		lab.WriteFile(t, home+"/conf/spark-env.sh", script)
		return env.Load(env.Process{Environ: []string{"SPARK_HOME=" + home, "PATH=" + os.Getenv("PATH")}, Dir: home})
	}
	for _, script := range []string{
		"A='x\ny'", "set -eu\nA='x\ny'\nexec 3>/dev/null", "A='x\ny'\nfalse", "A='x\ny'\nreturn\nA=z", "A='x\ny'\nPATH=/missing",
		"A='x\ny'\n(sleep 3 >/dev/null 2>&1; true) &",
	} {
		if host, err := load(script); err != nil || host.Vars["A"] != "x\ny" {
			t.Errorf("%q: %+v, %v", script, host, err)
		}
	}
	_, err := load("exit 3")
	if exit, ok := errors.AsType[*env.ScriptExit](err); !ok || exit.Status != 3 {
		t.Errorf("exit 3 gives %v", err)
	}
	if runtime.GOOS == "linux" {
		for _, script := range []string{"BIG=" + strings.Repeat("x", 140_000), "BIG=$(printf %140000s)"} {
			if host, err := load(script); err == nil || !strings.Contains(strings.Join(diag.Hints(err), ""), "128 KiB") {
				t.Errorf("a variable that no program can be given: got %v, and a host: %t", err, host != nil)
			}
		}
	}
}

// TestContextEndsWhatHangs has each program start a child, which opens a FIFO.
// The end of that FIFO shows that the child has died.
func TestContextEndsWhatHangs(t *testing.T) {
	const hang = "#!/bin/sh\n(sleep 600 >fifo; true)\ntrue\n"
	for _, name := range []string{"conf/spark-env.sh", "python3"} {
		dir := t.TempDir()
		lab.WriteFile(t, dir+"/"+name, hang)
		if err := errors.Join(os.Chmod(dir+"/"+name, 0o755), syscall.Mkfifo(dir+"/fifo", 0o600)); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		cause, childEnded := errors.New("the deadline"), make(chan error)
		go func() {
			fifo, err := os.Open(dir + "/fifo")
			cancel(cause)
			if err == nil {
				defer fifo.Close()
				_, err = io.ReadAll(fifo)
			}
			childEnded <- err
		}()
		environ := []string{"PATH=" + dir + ":/usr/bin:/bin", "SPARK_CONF_DIR=conf"}
		if _, err := env.LoadContext(ctx, env.Process{Environ: environ, Dir: dir, NoSearch: name != "python3"}); !errors.Is(err, cause) {
			t.Errorf("%s: got %v", name, err)
		}
		if err := <-childEnded; err != nil {
			t.Error(err)
		}
	}
}

func TestFindsHomebrewsHome(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	keg := root + "/Cellar/apache-spark/3.5.7"
	home := fakeHome(t, keg+"/libexec")
	lab.WriteFile(t, keg+"/bin/spark-submit", "#!/bin/bash\n"+`JAVA_HOME="${JAVA_HOME:-/opt/openjdk@17}" exec "`+home+`/bin/spark-submit"  "$@"`)
	if err := errors.Join(os.Mkdir(root+"/bin", 0o755), os.Symlink("../Cellar/apache-spark/3.5.7/bin/spark-submit", root+"/bin/spark-submit")); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{"": "/opt/openjdk@17", "/mine": "/mine"} {
		host, err := env.Load(env.Process{Environ: []string{"PATH=" + root + "/bin", "JAVA_HOME=" + given}, Dir: root})
		if err != nil || host.Home != home || host.Vars["JAVA_HOME"] != want {
			t.Errorf("%+v, %v; want the home %s and the Java %s", host, err, home, want)
		}
	}
}

func TestDeletedDirectory(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(dir)
	if host, err := env.Load(env.Process{NoSearch: true}); err != nil || host.Dir != dir {
		t.Errorf("with no Dir: %+v, %v", host, err)
	}
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	if host, err := env.Load(env.Process{NoSearch: true}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("in a deleted directory: %+v, %v", host, err)
	}
}
