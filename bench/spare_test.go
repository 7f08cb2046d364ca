package bench

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spare"
)

// A loop runs jobs from one directory, as a developer does.
type loop struct {
	b    *testing.B
	vars env.Vars
	dir  string
}

func newLoop(b *testing.B, home string) loop {
	dir, err := os.MkdirTemp("/tmp", "spare") // The path of a socket has to be short.
	if err != nil {
		b.Fatal(err)
	}
	l := loop{b, lab.Vars(b, home), dir}
	l.vars["TMPDIR"], l.vars["FIRESTEEL_CACHE_DIR"] = dir, dir+"/cache"
	b.Cleanup(func() {
		spare.StopAll(l.sparesDir())
		_ = os.RemoveAll(dir)
	})
	return l
}

func (l loop) sparesDir() string { return spare.Dir(&env.Host{Vars: l.vars}) }

func (l loop) command(words ...string) *exec.Cmd {
	cmd := lab.Command(l.vars, "env", words...)
	cmd.Dir = l.dir
	return cmd
}

// query measures a run of the small SQL job, which is none of the warm-up's queries.
func (l loop) query(words ...string) Sample {
	sample, result := Once(l.b, l.command(words...))
	lab.Expect(l.b, result, 0, "166833")
	return sample
}

// afterPause measures runs that each start a while after the one before has
// ended, whatever the state of the spare.
func (l loop) afterPause(pause time.Duration, words ...string) time.Duration {
	var samples []Sample
	for range 3 {
		time.Sleep(pause)
		samples = append(samples, l.query(words...))
	}
	return Median(samples).Wall
}

// smallJobs returns the arguments of the small SQL job in each language.
func smallJobs(b *testing.B, home string) (java, python []string) {
	sources := filepath.Join(lab.Root(), "conformance", "warm", "testdata")
	return []string{"--master", "local[2]", "--class", "Query", lab.Jar(b, home+"/jars/*", sources+"/Query.java")},
		[]string{"--master", "local[2]", sources + "/query.py"}
}

// await returns the spare once it is ready, and the times until it took jobs and until then.
func (l loop) await() (status spare.Status, usable, ready time.Duration) {
	start := time.Now()
	lab.Eventually(l.b, "the spare", func() bool {
		spares := spare.List(l.sparesDir())
		if len(spares) != 1 || spares[0].State == spare.Failed {
			l.b.Fatalf("spares: %+v", spares)
		}
		if status = spares[0]; status.State == spare.Starting {
			usable = time.Since(start)
		}
		return status.State == spare.Ready
	})
	return status, usable, time.Since(start)
}

// residentBytes adds up the memory of running processes.
func residentBytes(b *testing.B, pids ...int) (total int64) {
	for _, pid := range pids {
		var kib int64
		out, _ := exec.Command("ps", "-o", "rss=", "-p", fmt.Sprint(pid)).Output()
		if _, err := fmt.Sscan(string(out), &kib); err != nil {
			b.Fatalf("process %d: %v", pid, err)
		}
		total += kib << 10
	}
	return total
}

// pythonPackages installs packages, with their bytecode, and returns their folder.
func pythonPackages(b *testing.B, name string, packages ...string) string {
	return lab.Tool(b, name, func(dir string) error {
		return lab.Exec("python3", append([]string{"-m", "pip", "install", "-q", "--target", dir}, packages...)...)
	})
}

// BenchmarkSpare reports wall time alone, since the spare's processor time and
// memory are not the caller's. It uses no class archive.
func BenchmarkSpare(b *testing.B) {
	release := lab.Newest()
	home, ours := lab.Spark(b, release), lab.Bin(b)+"/spark-submit"
	java, python := smallJobs(b, home)
	pytest := []string{
		"PYTHONPATH=" + pythonPath(b, home, pythonPackages(b, "pytest-9.2.0", "pytest==9.2.0")),
		"python3", "-m", "pytest", "-qs", "-p", "no:cacheprovider", filepath.Join(lab.Root(), "bench", "testdata", "query_test.py"),
	}
	installed := []string{"SPARK_HOME=" + lab.InstalledSpark(b, release), "PYSPARK_SUBMIT_ARGS=--conf spark.firesteel.spare=true pyspark-shell"}
	b.Run("Java", func(b *testing.B) {
		l := newLoop(b, home)
		l.compare("in Java", 8, append([]string{home + "/bin/spark-submit"}, java...), append([]string{ours, "--spare"}, java...))
		status, usable, ready := l.await()
		Note(Figure{What: "Time from the end of a run until the next spare takes jobs, and until it is ready", Value: Duration(usable) + ", " + Duration(ready)})
		time.Sleep(2 * time.Second) // The JVM gives its unused heap back in the background.
		Note(Figure{What: "Memory of an idle spare, with its keeper", Value: Megabytes(residentBytes(b, status.PID, status.KeeperPID))})
	})
	b.Run("Python", func(b *testing.B) {
		l, spared := newLoop(b, home), append([]string{ours, "--spare"}, python...)
		l.compare("in Python", 6, append([]string{home + "/bin/spark-submit"}, python...), spared)
		Note(Figure{
			What:  "Small SQL job in Python, with `--spare`, 10 s and 20 s after the run before",
			Value: Duration(l.afterPause(10*time.Second, spared...)) + ", " + Duration(l.afterPause(20*time.Second, spared...)),
		})
	})
	b.Run("pytest", func(b *testing.B) {
		l := newLoop(b, home)
		l.cacheBytecode()
		l.compare("under pytest", 6, pytest, append(installed, pytest...))
	})
}

// compare sets stock against runs that each find a ready spare.
func (l loop) compare(name string, target float64, stock, ours []string) {
	var cold, spared []Sample
	for range 3 {
		cold = append(cold, Sample{Wall: l.query(stock...).Wall})
	}
	l.query(ours...)
	for range 3 {
		l.await()
		spared = append(spared, Sample{Wall: l.query(ours...).Wall})
	}
	l.b.Log("stock:", cold, "ours:", spared)
	Compare(Comparison{Work: "Small SQL job " + name + ", with `--spare`", Stock: Median(cold), Ours: Median(spared), WallTarget: target})
}

// pythonPath has PySpark as pip installs it, and the folders.
func pythonPath(b *testing.B, home string, folders ...string) string {
	return strings.Join(append(folders, filepath.Dir(home), pythonPackages(b, "py4j-0.10.9.9", "py4j==0.10.9.9")), ":")
}

// cacheBytecode gives PySpark the bytecode that pip would have made, outside the shared Spark home.
func (l loop) cacheBytecode() { l.vars["PYTHONPYCACHEPREFIX"] = l.dir + "/pycache" }

// BenchmarkConnectReuse is Spark's own way to a fast loop, from 4.3 on.
func BenchmarkConnectReuse(b *testing.B) {
	home := lab.Spark(b, lab.Newest())
	if _, err := os.Stat(home + "/sql/connect/local_server.py"); err != nil {
		b.Skip("this release cannot reuse a Connect server")
	}
	l := newLoop(b, home)
	l.cacheBytecode()
	maps.Copy(l.vars, env.Vars{"SPARK_LOG_DIR": l.dir, "PYTHONPATH": pythonPath(b, home, pythonPackages(b, "connect-client-1",
		"pandas>=2.2,<3", "pyarrow>=18", "grpcio>=1.76", "grpcio-status>=1.76", "googleapis-common-protos>=1.71", "zstandard>=0.25"))})
	defer func() { lab.Run(b, l.command("python3", "-m", "pyspark.sql.connect.local_server", "--stop")) }()
	var samples []Sample
	for range 6 {
		samples = append(samples, l.query("python3", filepath.Join(lab.Root(), "bench", "testdata", "connect.py")))
	}
	Note(Figure{What: "Small SQL job in Python, with Spark's own reuse of a Connect server", Value: Duration(Median(samples[1:]).Wall)})
}
