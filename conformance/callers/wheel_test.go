package callers

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A smallPrefix is laid out as after installing the wheel and pyspark. The real
// installers run in conformance/release.
type smallPrefix struct {
	*smallHome
	prefix, program string
}

func newSmallPrefix(t *testing.T, site string) *smallPrefix {
	top, err := filepath.EvalSymlinks(t.TempDir())
	lab.Must(t, err)
	p := &smallPrefix{smallHome: newSmallHome(t, "4.1.0"), prefix: top + "/an [env]"}
	lab.WriteFile(t, filepath.Join(p.prefix, site, "firesteel-1.0.dist-info/RECORD"), "")
	home := filepath.Join(p.prefix, site, "pyspark")
	lab.Must(t, os.Rename(p.dir, home))
	p.dir, p.class = home, home+"/bin/spark-class"
	lab.WriteFile(t, home+"/find_spark_home.py", "")
	p.program = lab.WriteFile(t, p.prefix+"/bin/firesteel", lab.ReadFile(t, filepath.Join(lab.Bin(t), "spark-submit")))
	lab.Must(t, os.Chmod(p.program, 0o755))
	p.fakeRuntimes(t, "17.0.9", "3 12 none")
	delete(p.vars, "SPARK_HOME")
	return p
}

const sitePackages = "lib/python3.12/site-packages"

// Another Spark is on PATH, and the environment is not.
func TestWheelSwitchesItsOwnEnvironment(t *testing.T) {
	for name, site := range map[string]string{
		"venv or --user": sitePackages, "conda": sitePackages, "behind a link": sitePackages, "--user on macOS": "lib/python/site-packages",
		"Debian's /usr/local": "lib/python3.12/dist-packages", "--target": ".",
	} {
		t.Run(name, func(t *testing.T) {
			p, other := newSmallPrefix(t, site), newSmallHome(t, "4.2.0")
			p.vars["PATH"] += ":" + other.dir + "/bin"
			switch name {
			case "conda":
				lab.Must(t, os.Symlink("python3.12", p.prefix+"/lib/python3.1"))
			case "behind a link":
				link := t.TempDir() + "/spark-submit"
				lab.Must(t, os.Symlink(p.program, link))
				p.program = link
			}
			before := snapshot(t, p.dir)
			lab.Expect(t, run(t, p.vars, p.program, "--install"), 0, "Installed", p.class)
			lab.Expect(t, run(t, p.vars, p.program, "--doctor"), 0, "ok    Wheel    in "+p.prefix+", with its pyspark", "ok    Install", "warn  PATH")
			lab.Expect(t, run(t, p.vars, p.program, "--uninstall"), 0, "Restored")
			expectFiles(t, p.dir, before)
		})
	}
}

func TestWheelFollowsSparkHome(t *testing.T) {
	p, other := newSmallPrefix(t, sitePackages), newSmallHome(t, "4.2.0")
	before := snapshot(t, p.dir)
	p.vars["SPARK_HOME"] = other.dir
	lab.Expect(t, run(t, p.vars, p.program, "--install"), 0, "as "+other.class, p.dir+", was left as it is")
	lab.Expect(t, run(t, p.vars, p.program, "--doctor"), 0, "warn  Wheel", "unset SPARK_HOME to use "+p.dir)
	lab.Expect(t, run(t, p.vars, p.program, "--uninstall"), 0, "Restored Spark's own "+other.class, "was left as it is")
	expectFiles(t, p.dir, before)
}

func TestWheelAsksItsOwnPython(t *testing.T) {
	p, base := newSmallPrefix(t, sitePackages), newSmallHome(t, "4.2.0")
	lab.Must(t, os.RemoveAll(p.dir))
	lab.Expect(t, run(t, p.vars, p.program, "--install"), 1, "hint: install pyspark")
	script(t, p.prefix+"/bin/python3", "echo '"+base.dir+"/__init__.py'")
	lab.Expect(t, run(t, p.vars, p.program, "--install"), 0, "as "+base.class)
}

func TestWheelClearsAwayOnlyItsOwn(t *testing.T) {
	p, other := newSmallPrefix(t, sitePackages), newSmallHome(t, "4.2.0")
	lab.Expect(t, submit(t, other.vars, "--install"), 0)
	p.vars["PATH"] += ":" + other.dir + "/bin"
	lab.Expect(t, run(t, p.vars, p.program, "--install"), 0)
	for _, name := range []string{"jars", "bin/spark-submit", "bin/spark-class", "find_spark_home.py"} {
		lab.Must(t, os.RemoveAll(filepath.Join(p.dir, name)))
	}
	settings, before := lab.WriteFile(t, p.dir+"/conf/spark-defaults.conf", "mine"), snapshot(t, other.dir)
	lab.Expect(t, run(t, p.vars, p.program, "--uninstall"), 0, "Cleared away "+p.class)
	expectFiles(t, other.dir, before)
	if left := snapshot(t, p.dir); len(left) != 1 || left[settings] == "" {
		t.Errorf("the folder holds %q", left)
	}
}

func TestDoctorOnWheel(t *testing.T) {
	for name, c := range map[string]struct {
		change func(t *testing.T, p *smallPrefix)
		exit   int
		want   string
	}{
		"pyspark upgraded": {func(t *testing.T, p *smallPrefix) {
			p.upgradeScript(t, "4.2.0")
			p.upgradeJars(t, "4.2.0")
		}, 1, "Spark went from 4.1.0 to 4.2.0"},
		"not activated": {func(t *testing.T, p *smallPrefix) { fakePython(t, p.prefix+"/bin/python3", "3 12 4.1.0") }, 0, "hint: activate that environment"},
		"another activated": {func(t *testing.T, p *smallPrefix) {
			script(t, p.vars["PATH"]+"/spark-submit", "")
			lab.WriteFile(t, p.vars["PATH"]+"/find_spark_home.py", "")
		}, 0, "the pyspark of another Python environment"},
		"files that are links": {func(t *testing.T, p *smallPrefix) {
			cached := t.TempDir() + "/find_spark_home.py"
			lab.Must(t, os.Rename(p.dir+"/find_spark_home.py", cached))
			lab.Must(t, os.Symlink(cached, p.dir+"/find_spark_home.py"))
		}, 0, "pyspark's files are links"},
		"--user for two Pythons": {func(t *testing.T, p *smallPrefix) {
			lab.WriteFile(t, p.prefix+"/lib/python3.13/site-packages/firesteel-1.0.dist-info/RECORD", "")
		}, 1, "for several Pythons"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newSmallPrefix(t, sitePackages)
			lab.Expect(t, run(t, p.vars, p.program, "--install"), 0)
			c.change(t, p)
			lab.Expect(t, run(t, p.vars, p.program, "--doctor"), c.exit, c.want)
		})
	}
}
