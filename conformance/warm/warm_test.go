// Package warm checks --warm with real JVMs and against stock Spark.
package warm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A site is a Spark, a Java and an empty cache.
type site struct {
	t    *testing.T
	vars env.Vars
	// probe is the arguments that run the Probe application.
	probe []string
}

func newSite(t *testing.T, version, javaHome string) site {
	vars := lab.Vars(t, lab.Spark(t, version))
	vars["FIRESTEEL_CACHE_DIR"] = t.TempDir()
	vars["SPARK_CONF_DIR"] = filepath.Join(t.TempDir(), "my conf #1, 100% é")
	vars["HADOOP_CONF_DIR"] = t.TempDir()
	vars["SPARK_SUBMIT_OPTS"] = "-XX:TieredStopAtLevel=1"
	if javaHome != "" {
		vars["JAVA_HOME"] = javaHome
	}
	first := t.TempDir()
	// One of Hadoop's jars has this file too, so there are four in a row.
	for _, dir := range []string{first, vars["SPARK_CONF_DIR"], vars["HADOOP_CONF_DIR"]} {
		lab.WriteFile(t, filepath.Join(dir, "yarn-default.xml"), "<configuration/>")
	}
	return site{t, vars, []string{"--driver-class-path", first, "--class", "Probe", lab.Jar(t, ".", "testdata/Probe.java"), "yarn-default.xml", "later.txt"}}
}

func (s site) start(program string, words ...[]string) *lab.Process {
	cmd := lab.Command(s.vars, program, slices.Concat(words...)...)
	cmd.Stdin = strings.NewReader("piped")
	return lab.Start(s.t, cmd)
}

func (s site) ours(words ...[]string) lab.Result {
	return s.start(lab.Bin(s.t)+"/spark-submit", words...).Wait()
}

func (s site) stock(words ...[]string) lab.Result {
	return s.start(s.vars["SPARK_HOME"]+"/bin/spark-submit", words...).Wait()
}

func (s site) command(words ...[]string) []string {
	var plan struct{ Command []string }
	result := s.ours(append([][]string{{"--dry-run", "--json"}}, words...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &plan); err != nil {
		s.t.Fatalf("%v: %+v", err, result)
	}
	return plan.Command
}

func (s site) archives() []string {
	paths, _ := filepath.Glob(s.vars["FIRESTEEL_CACHE_DIR"] + "/warm/*/*.archive")
	return paths
}

// logged runs with a log of class loading, and tells whether class came from an archive.
func (s site) logged(class string, words ...[]string) (lab.Result, bool) {
	log := filepath.Join(s.t.TempDir(), "classes.log")
	result := s.ours(append([][]string{{"--driver-java-options", "-Xlog:class+load:file=" + log}}, words...)...)
	return result, strings.Contains(lab.ReadFile(s.t, log), " "+class+" source: shared objects file")
}

const sparkSubmit = "org.apache.spark.deploy.SparkSubmit"

var warmFlag = []string{"--warm"}

func TestSharedArchive(t *testing.T) {
	for _, version := range lab.Ends() {
		t.Run(version, func(t *testing.T) { checkArchive(t, newSite(t, version, ""), version == lab.Newest()) })
	}
}

func TestAOTCache(t *testing.T) {
	lab.Spark(t, lab.Newest())
	s := newSite(t, "4.3.0", java25(t))
	checkArchive(t, s, false)
}

// java25 returns the home of the machine's Java 25, or else of conda-forge's.
func java25(t *testing.T) string {
	homes, _ := filepath.Glob("/usr/lib/jvm/*")
	for _, home := range homes {
		if _, major := (&env.Host{Vars: env.Vars{"JAVA_HOME": home}}).JavaVersion(); major == 25 {
			return home
		}
	}
	return filepath.Join(lab.Conda(t, "openjdk-25", "openjdk=25"), "..", "lib", "jvm")
}

func checkArchive(t *testing.T, s site, withSQL bool) {
	cold, want := s.command(s.probe), s.stock(s.probe)
	if want.Exit != 0 || strings.Count(want.Stdout, "yarn-default.xml\n") != 4 {
		t.Fatalf("stock: %+v", want)
	}
	if got := s.ours(warmFlag, s.probe); got.Exit != 0 || got.Stdout != want.Stdout || len(s.archives()) != 1 {
		t.Fatalf("--warm made %v: %+v\nstock: %+v", s.archives(), got, want)
	}

	// The directories keep their places, and are read as they are now.
	lab.WriteFile(t, filepath.Join(s.vars["SPARK_CONF_DIR"], "later.txt"), "")
	want = s.stock(s.probe)
	if got, shared := s.logged(sparkSubmit, s.probe); !shared || got.Stdout != want.Stdout || lines(got.Stderr) != lines(want.Stderr) {
		t.Errorf("archive used: %t\nours: %+v\nstock: %+v", shared, got, want)
	}
	// A JVM that refuses its archive shares no class at all.
	direct := []string{"--route", "direct"}
	if got, shared := s.logged("java.lang.Object", direct, s.probe); !shared || got.Stdout != want.Stdout ||
		!strings.Contains(strings.Join(s.command(direct, s.probe), " "), s.archives()[0]) {
		t.Errorf("on the direct route, archive used: %t\nours: %+v\nstock: %+v", shared, got, want)
	}
	if got := s.command([]string{"--conf", "spark.firesteel.useArchive=false"}, s.probe); !slices.Equal(got, cold) {
		t.Errorf("with the archive turned off: %q, want %q", got, cold)
	}
	if withSQL {
		script, _ := filepath.Abs("testdata/query.py")
		got, shared := s.logged(sparkSubmit, s.probe[:2], []string{"--master", "local[1]", "--conf", "spark.ui.enabled=false", script})
		if !shared || !strings.Contains(got.Stdout, "[Row(k=0, total=166833), Row(k=1, total=166167), Row(k=2, total=166500)]") {
			t.Errorf("a Python job, archive used: %t\n%+v", shared, got)
		}
	}

	damage(t, s.archives()[0])
	if got := s.command(s.probe); !slices.Equal(got, cold) {
		t.Errorf("with a damaged archive: %q, want %q", got, cold)
	}
}

// lines counts what a run has logged, whose text has the time in it.
func lines(text string) int { return strings.Count(text, "\n") }

// damage changes one byte, and neither the size nor the time.
func damage(t *testing.T, path string) {
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	content := []byte(lab.ReadFile(t, path))
	content[len(content)/2] ^= 1
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(lab.WriteFile(t, path, string(content)), info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
}

func TestFailedJobLeavesNothing(t *testing.T) {
	s := newSite(t, lab.Newest(), "")
	if got := s.ours(warmFlag, s.probe, []string{"fail"}); got.Exit != 7 || !strings.Contains(got.Stderr, "no class archive") {
		t.Errorf("a job that exits with 7: %+v", got)
	}
	p := s.start(lab.Bin(t)+"/spark-submit", warmFlag, s.probe, []string{"hang"})
	p.Await("hanging")
	if err := p.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if got := p.Wait(); got.Exit != 143 {
		t.Errorf("after SIGTERM: %+v", got)
	}
	if left, _ := filepath.Glob(s.vars["FIRESTEEL_CACHE_DIR"] + "/warm/*"); len(left) != 1 || filepath.Base(left[0]) != "links" {
		t.Errorf("left behind: %v", left)
	}
}

func TestRefusalRunsNothing(t *testing.T) {
	s := newSite(t, lab.Newest(), "")
	refused := func(cause string, words ...[]string) {
		t.Helper()
		if got := s.ours(append([][]string{warmFlag}, words...)...); got.Exit != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, cause) {
			t.Errorf("want a refusal with %q: %+v", cause, got)
		}
	}
	refused("-javaagent:a.jar rules out", []string{"--driver-java-options", "-javaagent:a.jar=key"}, s.probe)
	refused("client mode", []string{"--master", "spark://127.0.0.1:1", "--deploy-mode", "cluster"}, s.probe)
	s.vars["FIRESTEEL_CACHE_DIR"] = filepath.Join(lab.WriteFile(t, filepath.Join(t.TempDir(), "file"), ""), "cache")
	refused("hint: set FIRESTEEL_CACHE_DIR", s.probe)
}
