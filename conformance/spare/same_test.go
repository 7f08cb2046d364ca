package spare

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spare"
)

// TestSameAsStock runs a few jobs on the oldest and the newest Spark, or all of
// them on each release that SPARK_RELEASES names.
func TestSameAsStock(t *testing.T) {
	releases, all := lab.Ends(), os.Getenv("SPARK_RELEASES") != ""
	if all {
		releases = lab.Releases()
	}
	for _, release := range releases {
		for _, j := range jobs {
			if all || j.always || j.onNewest && release == lab.Newest() {
				t.Run(release+"/"+j.name, func(t *testing.T) {
					t.Parallel()
					compare(t, release, j)
				})
			}
		}
	}
}

func compare(t *testing.T, release string, j job) {
	home := lab.Spark(t, release)
	if j.gateway {
		home = lab.CopySpark(t, release)
	}
	s := newSite(t, home)
	maps.Copy(s.vars, j.vars)
	if !j.always && !j.onNewest && j.hasPlainClasspath() {
		s.useArchive(release)
	}
	for name, content := range j.files {
		if rest, ok := strings.CutPrefix(name, "conf/"); ok {
			lab.WriteFile(t, filepath.Join(s.vars["SPARK_CONF_DIR"], rest), content)
		} else {
			lab.WriteFile(t, filepath.Join(s.dir, name), content)
		}
	}
	if j.cluster != nil {
		j.flags = slices.Concat(j.flags, j.cluster(s, release))
	}
	inputs := s.files()
	words := s.words(j)
	stock, ours := func() *exec.Cmd { return s.command(home+"/bin/spark-submit", words...) }, func() *exec.Cmd { return s.withSpare(words...) }
	if j.gateway {
		zips, _ := filepath.Glob(home + "/python/lib/*.zip")
		s.vars["PYTHONPATH"], s.vars["PYSPARK_SUBMIT_ARGS"] = strings.Join(zips, ":"), "--conf spark.firesteel.spare=true "+strings.Join(commonFlags, " ")+" pyspark-shell"
		stock = func() *exec.Cmd { return s.command("env", append([]string{"python3"}, words[len(commonFlags):]...)...) }
		ours = stock
	}

	s.vars["PROBE"] = "job"
	writeLateFiles := func() {
		for name, content := range j.lateFiles {
			lab.WriteFile(t, filepath.Join(s.dir, name), content)
		}
	}
	writeLateFiles()
	want := s.observe(j, stock())
	lab.Expect(t, want.raw, j.exit, j.prints, j.onlyJobPrints)
	if j.exit == 0 && !j.gateway {
		lab.ExpectNoHint(t, ours())
	}
	for _, path := range want.Files {
		if !slices.Contains(inputs, path) {
			lab.Must(t, os.RemoveAll(filepath.Join(s.dir, path)))
		}
	}
	if j.gateway {
		lab.Expect(t, lab.Run(t, s.ours("--install")), 0)
	}

	// The run that leaves the spare has other variables, and goes no further than that.
	path := s.vars["PATH"]
	s.vars["PROBE"], s.vars["PROBE_GONE"], s.vars["PATH"] = "starter", "starter", strings.TrimPrefix(path, "tools:")
	s.order(ours())
	s.vars["PROBE"], s.vars["PATH"] = "job", path
	delete(s.vars, "PROBE_GONE")
	used := s.awaitProgress(j.warmUp)
	if j.onlyJobPrints != "" && strings.Contains(s.warmUpLog(), j.onlyJobPrints) {
		t.Errorf("the warm-up has printed %q", j.onlyJobPrints)
	}
	writeLateFiles()
	got := s.observe(j, ours())
	if j.sqlShell == nil {
		s.expectServedBy(used, got.raw)
	} else if s.awaitEnd(used); strings.Contains(got.raw.Stderr, "starts this job cold") {
		t.Fatalf("no spare took the job:\n%s", got.raw.Stderr)
	}
	if !nativeWarning.MatchString(want.raw.Stdout + want.raw.Stderr) {
		got.Stdout, got.Log = slices.DeleteFunc(got.Stdout, nativeWarning.MatchString), slices.DeleteFunc(got.Log, nativeWarning.MatchString)
	}
	if diff := cmp.Diff(want.outcome, got.outcome); diff != "" {
		t.Errorf("-stock +spare:\n%s", diff)
	}
}

func (s *site) awaitProgress(p progress) spare.Status {
	switch p {
	case started:
		return s.usable()
	case ready:
		return s.await(spare.Ready)
	}
	status := s.await(spare.Warming, spare.Ready)
	if p == oneSession {
		lab.Eventually(s.t, "the end of the first session", func() bool { return strings.Contains(s.warmUpLog(), "Successfully stopped SparkContext") })
	}
	return status
}

func (s *site) warmUpLog() string {
	logs, _ := filepath.Glob(s.sparesDir() + "/*/warm-up.log")
	return lab.ReadFile(s.t, logs[0])
}

// nativeWarning comes in a spare also for a job that never uses Hadoop: see docs/fast-loop.md.
var nativeWarning = regexp.MustCompile("Unable to load native-hadoop library")

var commonFlags = []string{"--master", "local[1]", "--conf", "spark.ui.port=0"}

func (s *site) words(j job) []string {
	words := slices.Concat(commonFlags, j.flags)
	for i, word := range words {
		switch word {
		case "PLUGINS":
			words[i] = s.plugins()
		case "REPOSITORY":
			repository := lab.NewRepository(s.t, s.t.TempDir())
			repository.Add("org.example:lib:1")
			words[i] = "file://" + repository.Dir
			// Ivy's cache is then among the files that go after stock's run.
			s.vars["SPARK_SUBMIT_OPTS"] += " -Duser.home=" + s.dir
		}
	}
	if j.sqlShell != nil {
		return slices.Concat(words, []string{"--class", "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver"}, j.sqlShell)
	}
	if j.python != nil {
		return slices.Concat(words, []string{filepath.Join(lab.Root(), "conformance/spare/testdata/probe.py")}, j.python)
	}
	return append(words, s.probe(j.steps...)...)
}

func (s *site) plugins() string {
	classes, err := zip.OpenReader(lab.Jar(s.t, s.vars["SPARK_HOME"]+"/jars/*", "testdata/Plugins.java"))
	lab.Must(s.t, err)
	defer classes.Close()
	var content bytes.Buffer
	jar := zip.NewWriter(&content)
	lab.Must(s.t, jar.AddFS(classes))
	for service, class := range map[string]string{
		"org.apache.spark.sql.sources.DataSourceRegister": "Plugins$Source",
		"org.apache.hadoop.fs.FileSystem":                 "Plugins$Files",
		"org.apache.hadoop.io.compress.CompressionCodec":  "Plugins$ProbeCodec",
	} {
		file, err := jar.Create("META-INF/services/" + service)
		lab.Must(s.t, err)
		_, err = file.Write([]byte(class))
		lab.Must(s.t, err)
	}
	lab.Must(s.t, jar.Close())
	return lab.WriteFile(s.t, s.root+"/plugins.jar", content.String())
}

// files lists the working directory, two levels deep.
func (s *site) files() []string {
	top, _ := fs.Glob(os.DirFS(s.dir), "*")
	below, _ := fs.Glob(os.DirFS(s.dir), "*/*")
	return append(top, below...)
}

// An outcome is what has to be the same. Stdout includes the settings, the
// system properties and the environment.
type outcome struct {
	Exit     int
	Signaled bool
	Stdout   []string
	// Log has each kind of line on stderr once, sorted, since threads race to write them.
	Log   []string
	Files []string
}

type observation struct {
	outcome
	raw lab.Result
}

func (s *site) observe(j job, cmd *exec.Cmd) observation {
	if j.merged {
		cmd = s.command("sh", append([]string{"-c", `exec "$@" 2>&1`, "sh"}, cmd.Args...)...)
	}
	cmd.Stdin = strings.NewReader(j.stdin)
	process := lab.Start(s.t, cmd)
	if j.signal != 0 {
		process.Await("waiting")
		lab.Must(s.t, cmd.Process.Signal(j.signal))
	}
	raw := process.Wait()
	log := lines(number.ReplaceAllString(steady(raw.Stderr), "N"))
	log = slices.DeleteFunc(log, racyLog.MatchString)
	slices.Sort(log)
	stdout := slices.DeleteFunc(lines(steady(raw.Stdout)), unsteadyLine.MatchString)
	return observation{outcome{raw.Exit, !cmd.ProcessState.Exited(), stdout, slices.Compact(log), s.files()}, raw}
}

func lines(text string) []string { return strings.Split(text, "\n") }

var (
	// random differs between any two runs.
	random = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|@[0-9a-f]{5,8}\b|\d\d/\d\d/\d\d \d\d:\d\d:\d\d|\b1\d{12}\b|(localhost|127\.0\.0\.1):\d+|0x[0-9a-f]+|fetchFileTemp\d+|(attempt|task)_\d+|app-\d+-\d+|application_\d+_\d+|spark-[0-9a-f]{32}|probe-[0-9a-f]{16}|hive_[\d_-]+|/tmp\w{8}/tmp\w{8}`)
	number = regexp.MustCompile(`\b\d[\d.]*( ?[KMG]?i?B)?`)
	// unsteadyLine has ports, secrets, a list whose order depends on a port, and the variables that stock's shell scripts leave.
	unsteadyLine = regexp.MustCompile(`^(setting spark\.(driver\.port|app\.initial\.jar\.urls)|(python|variable) (PYSPARK_GATEWAY_(PORT|SECRET)|_|SHLVL|OLDPWD))=`)
	// racyLog appears or not as threads and the garbage collector have it.
	racyLog = regexp.MustCompile(`Removed broadcast|\[Stage N|Initial job has not accepted any resources|^\s*$`)
	// ourKey reaches the JVM under stock alone.
	ourKey = regexp.MustCompile(`(?m)^\w+ spark\.firesteel\..*\n|--conf spark\.firesteel\.\S+ `)
	// bytecodeFolder is a difference that is meant: see docs/fast-loop.md.
	bytecodeFolder = regexp.MustCompile(`(?m)^variable PYTHONPATH=[^:\n]*/bytecode/\w+\n|^(variable PYTHONPATH=)[^:\n]*/bytecode/\w+:`)
)

func steady(text string) string {
	return random.ReplaceAllString(bytecodeFolder.ReplaceAllString(ourKey.ReplaceAllString(text, ""), "$1"), "*")
}
