package callers

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A smallHome has just what makes a folder a Spark home.
type smallHome struct {
	dir, class string
	vars       env.Vars
}

func newSmallHome(t *testing.T, version string) *smallHome {
	h := &smallHome{dir: filepath.Join(t.TempDir(), "spark home")}
	h.class, h.vars = h.dir+"/bin/spark-class", lab.Vars(t, h.dir)
	script(t, h.dir+"/bin/spark-submit", `exec "$SPARK_HOME"/bin/spark-class org.apache.spark.deploy.SparkSubmit "$@"`)
	h.upgradeScript(t, version)
	h.upgradeJars(t, version)
	return h
}

func script(t *testing.T, path, body string) string {
	t.Helper()
	lab.Must(t, os.Chmod(lab.WriteFile(t, path, "#!/bin/sh\n"+body+"\n"), 0o750))
	return path
}

func (h *smallHome) upgradeScript(t *testing.T, version string) {
	lab.Must(t, os.RemoveAll(h.class))
	script(t, h.class, "echo stock "+version)
}

func (h *smallHome) upgradeJars(t *testing.T, version string) {
	lab.Must(t, os.RemoveAll(h.dir+"/jars"))
	lab.WriteFile(t, h.dir+"/jars/spark-core_2.13-"+version+".jar", "")
}

// snapshot describes each file under dir, down to its inode and link count.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	lab.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		lab.Must(t, err)
		content, _ := os.Readlink(path)
		if content == "" {
			content = lab.ReadFile(t, path)
		}
		stat := info.Sys().(*syscall.Stat_t)
		files[path] = fmt.Sprintf("%v %v inode %d, %d links, %x", info.Mode(), info.ModTime(), stat.Ino, stat.Nlink, sha256.Sum256([]byte(content)))
		return nil
	}))
	return files
}

func expectFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, snapshot(t, dir)); diff != "" {
		t.Fatalf("the files differ (-want +got):\n%s", diff)
	}
}

func TestInstallInRealSpark(t *testing.T) {
	home := lab.CopySpark(t, lab.Newest())
	site, vars := filepath.Dir(home), lab.Vars(t, home)
	before := snapshot(t, site)
	// Nothing but Python knows where this Spark is, and pip's scripts are on PATH.
	delete(vars, "SPARK_HOME")
	vars["PYTHONPATH"], vars["PATH"], vars["PYTHONDONTWRITEBYTECODE"] = site, site+"/bin:"+vars["PATH"], "1"

	lab.Expect(t, submit(t, vars, "--install"), 0, "Installed", home+"/bin/spark-class")
	for _, bin := range []string{home + "/bin", site + "/bin"} {
		lab.Expect(t, run(t, vars, bin+"/spark-submit", "--version"), 0, "Launched by Firesteel")
	}
	lab.Expect(t, run(t, vars, home+"/bin/spark-shell", "--dry-run"), 0, "org.apache.spark.repl.Main")
	lab.Expect(t, submit(t, vars, "--doctor"), 0, "ok    Spark    "+lab.Newest(), "ok    Java", "ok    Python", "ok    Install", "pip's copy")
	lab.Expect(t, run(t, vars, site+"/bin/spark-submit", "--uninstall"), 0, "Restored")
	expectFiles(t, site, before)
}

func TestEitherProgramInstallsAlone(t *testing.T) {
	for _, name := range []string{"spark-submit", "spark-class"} {
		t.Run(name, func(t *testing.T) {
			h := newSmallHome(t, "4.1.0")
			before := snapshot(t, h.dir)
			program := lab.WriteFile(t, filepath.Join(t.TempDir(), name), lab.ReadFile(t, filepath.Join(lab.Bin(t), name)))
			lab.Must(t, os.Chmod(program, 0o700))
			lab.Expect(t, run(t, h.vars, "/bin/sh", "-c", `umask 077; exec "$0" --install`, program), 0, "Installed")
			lab.Must(t, os.Remove(program))
			if info, err := os.Stat(h.class); err != nil || info.Mode() != 0o755 {
				t.Fatalf("not everyone can run it: %v, %v", info.Mode(), err)
			}

			h.vars["JAVA_HOME"] = t.TempDir()
			script(t, h.vars["JAVA_HOME"]+"/bin/java", `echo "$@"`)
			delete(h.vars, "SPARK_HOME")
			lab.Expect(t, run(t, h.vars, h.class, "some.Class", "word"), 0, h.dir+"/jars/*", "some.Class word")
			lab.Expect(t, run(t, h.vars, h.class, "--uninstall"), 0, "Restored")
			expectFiles(t, h.dir, before)
		})
	}
}

func TestInstallIsIdempotent(t *testing.T) {
	h := newSmallHome(t, "4.1.0")
	before := snapshot(t, h.dir)
	lab.Expect(t, submit(t, h.vars, "--uninstall"), 0, "not installed")
	lab.Expect(t, submit(t, h.vars, "--install"), 0, "Installed")
	after := snapshot(t, h.dir)
	lab.Expect(t, submit(t, h.vars, "--install"), 0, "already installed")
	lab.Expect(t, run(t, h.vars, h.dir+"/bin/spark-submit", "--install"), 0, "already installed")
	expectFiles(t, h.dir, after)
	// Another build takes the place of the first, not of the original.
	lab.Expect(t, run(t, h.vars, filepath.Join(lab.Bin(t), "spark-class"), "--install"), 0, "Replaced Firesteel")
	lab.Expect(t, submit(t, h.vars, "--uninstall"), 0, "Restored")
	lab.Expect(t, submit(t, h.vars, "--uninstall"), 0, "not installed")
	expectFiles(t, h.dir, before)
}

// TestHomeOfFirstRelease lays a home out as the first release's --install did.
// Any program of this module stands in for that release's.
func TestHomeOfFirstRelease(t *testing.T) {
	h := newSmallHome(t, "4.1.0-amzn-1")
	script(t, h.class, `echo vendor "$@" # org.apache.spark.launcher.Main`)
	before := snapshot(t, h.dir)
	lab.Must(t, os.Rename(h.class, h.dir+"/bin/spark-class.stock-4.1.0-amzn-1"))
	lab.Must(t, os.WriteFile(h.class, []byte(lab.ReadFile(t, lab.Build(t, "./bench/measure")+"/measure")), 0o755))
	h.fakeRuntimes(t, "17.0.9", "3 12 none")

	lab.Expect(t, submit(t, h.vars, "--doctor", "--conf", "spark.firesteel.profile=4.1.0"), 0, "ok    Install")
	lab.Expect(t, submit(t, h.vars, "--install"), 0, "Replaced Firesteel")
	lab.Expect(t, run(t, h.vars, h.class, "some.Class", "word"), 0, "vendor some.Class word")
	lab.Expect(t, submit(t, h.vars, "--uninstall"), 0, "Restored")
	expectFiles(t, h.dir, before)
}

func TestInstallSparesLinks(t *testing.T) {
	for name, link := range map[string]func(target, name string) error{"hard": os.Link, "symbolic": os.Symlink} {
		t.Run(name, func(t *testing.T) {
			h := newSmallHome(t, "4.1.0")
			cached := h.dir + "/cached"
			lab.Must(t, os.Rename(h.class, cached))
			lab.Must(t, link(cached, h.class))
			before := snapshot(t, h.dir)
			lab.Expect(t, submit(t, h.vars, "--install"), 0)
			lab.Expect(t, run(t, h.vars, cached), 0, "stock 4.1.0")
			lab.Expect(t, submit(t, h.vars, "--uninstall"), 0)
			expectFiles(t, h.dir, before)
		})
	}
}

// TestInstallIsAtomic starts jobs while installs and uninstalls race each other.
func TestInstallIsAtomic(t *testing.T) {
	h := newSmallHome(t, "4.1.0")
	before := snapshot(t, h.dir)
	var racers []*lab.Process
	for _, name := range []string{"spark-submit", "spark-class", "spark-submit"} {
		racers = append(racers, lab.Start(t, lab.Command(h.vars, "/bin/sh", "-ec",
			`for i in 1 2 3 4; do "$0" --install; "$0" --uninstall; done`, filepath.Join(lab.Bin(t), name))))
	}
	whole := map[int64]bool{}
	for _, path := range []string{filepath.Join(lab.Bin(t), "spark-submit"), filepath.Join(lab.Bin(t), "spark-class")} {
		whole[int64(len(lab.ReadFile(t, path)))] = true
	}
	whole[int64(len("#!/bin/sh\necho stock 4.1.0\n"))] = true
	for range 300_000 {
		if info, err := os.Stat(h.class); err != nil || !whole[info.Size()] || info.Mode()&0o100 == 0 {
			t.Fatalf("bin/spark-class is not a whole program: %+v, %v", info, err)
		}
	}
	for _, racer := range racers {
		lab.Expect(t, racer.Wait(), 0)
	}
	expectFiles(t, h.dir, before)
}

func TestUpgradeUndoesInstall(t *testing.T) {
	for _, again := range []bool{false, true} {
		t.Run(fmt.Sprintf("install again=%t", again), func(t *testing.T) {
			h := newSmallHome(t, "4.1.0")
			h.fakeRuntimes(t, "17.0.9", "3 12 none")
			lab.Expect(t, submit(t, h.vars, "--install"), 0)
			h.upgradeScript(t, "4.2.0")
			h.upgradeJars(t, "4.2.0")
			upgraded := snapshot(t, h.dir)
			delete(upgraded, h.class+".stock-4.1.0")
			lab.Expect(t, submit(t, h.vars, "--doctor"), 1, "FAIL  Install  undone")
			if again {
				lab.Expect(t, submit(t, h.vars, "--install"), 0, "for Spark 4.2.0")
				lab.Expect(t, submit(t, h.vars, "--doctor"), 0, "ok    Install")
			}
			lab.Expect(t, submit(t, h.vars, "--uninstall"), 0)
			expectFiles(t, h.dir, upgraded)
		})
	}
}

func TestUpgradeOvertakesInstall(t *testing.T) {
	h := newSmallHome(t, "4.1.0")
	h.fakeRuntimes(t, "17.0.9", "3 12 none")
	lab.Expect(t, submit(t, h.vars, "--install"), 0)
	h.upgradeJars(t, "4.2.0")
	lab.Expect(t, submit(t, h.vars, "--doctor"), 0, "warn  Install", "the script of Spark 4.1.0")
	lab.Expect(t, submit(t, h.vars, "--uninstall"), 0, "came with Spark 4.1.0, and this is now Spark 4.2.0")
	lab.Expect(t, run(t, h.vars, h.class), 0, "stock 4.1.0")
}

func TestUninstallDespiteBrokenSettings(t *testing.T) {
	h := newSmallHome(t, "4.1.0")
	before := snapshot(t, h.dir)
	lab.Expect(t, submit(t, h.vars, "--install"), 0)
	lab.WriteFile(t, h.vars["SPARK_CONF_DIR"]+"/spark-env.sh", "exit 3\n")
	lab.WriteFile(t, h.vars["SPARK_CONF_DIR"]+"/spark-defaults.conf", "spark.firesteel.route sideways\n")
	lab.Expect(t, run(t, h.vars, h.dir+"/bin/spark-submit", "--uninstall"), 0, "Restored")
	expectFiles(t, h.dir, before)
}

func TestInstallRefusesAndChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		spoil        func(t *testing.T, h *smallHome) error
		action, want string
	}{
		"no jars":   {func(_ *testing.T, h *smallHome) error { return os.RemoveAll(h.dir + "/jars") }, "--install", "is not a Spark home"},
		"no script": {func(_ *testing.T, h *smallHome) error { return os.Remove(h.class) }, "--install", "spark-class: no such file"},
		"original lost": {func(t *testing.T, h *smallHome) error {
			lab.Expect(t, submit(t, h.vars, "--install"), 0)
			return os.Remove(h.class + ".stock-4.1.0")
		}, "--uninstall", "to put back"},
		"two originals": {func(t *testing.T, h *smallHome) error {
			lab.Expect(t, submit(t, h.vars, "--install"), 0)
			return os.WriteFile(h.class+".stock-4.1.0.bak", nil, 0o644)
		}, "--uninstall", "two kept scripts"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSmallHome(t, "4.1.0")
			lab.Must(t, c.spoil(t, h))
			before := snapshot(t, h.dir)
			lab.Expect(t, submit(t, h.vars, c.action), 1, "Error: ", c.want)
			expectFiles(t, h.dir, before)
		})
	}
}

// TestInstallRunsOutOfSpace uses a limit on the size of files.
func TestInstallRunsOutOfSpace(t *testing.T) {
	h := newSmallHome(t, "4.1.0")
	before := snapshot(t, h.dir)
	lab.Expect(t, run(t, h.vars, "/bin/sh", "-c", `ulimit -f 100; exec "$0" --install`, filepath.Join(lab.Bin(t), "spark-submit")), 1, "file too large")
	expectFiles(t, h.dir, before)
}
