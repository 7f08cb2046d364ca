package yarn

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// small are the options of a job that runs, with the files that it reads.
func small(options ...string) []string {
	return append([]string{
		"--deploy-mode=cluster", "--num-executors=1", "--driver-memory=512m", "--executor-memory=512m",
		"--files=data.txt#alias.txt", "--archives=bundle.zip#unpacked",
		"--conf=spark.ui.enabled=false", "--conf=spark.yarn.maxAppAttempts=1", "--conf=spark.yarn.am.waitTime=10min",
		"--conf=spark.yarn.scheduler.heartbeat.interval-ms=500ms",
	}, options...)
}

// installed is the option for nodes that have Spark's jars already.
func installed(home string) string { return "--conf=spark.yarn.jars=local:" + home + "/jars/*" }

// onItsJava has the options for a release that does not run on the NodeManager's Java.
func onItsJava(t *testing.T, version string) []string {
	if home := lab.Vars(t, lab.Spark(t, version))["JAVA_HOME"]; home != os.Getenv("JAVA_HOME") {
		return []string{"--conf=spark.yarn.appMasterEnv.JAVA_HOME=" + home, "--conf=spark.executorEnv.JAVA_HOME=" + home}
	}
	return nil
}

func jobJar(t *testing.T) string {
	return lab.JobJar(t, "testdata/Job.java")
}

func javaJob(t *testing.T) []string { return []string{"--jars=lib.jar", "--class=Job", jobJar(t)} }

const javaResult = "executor 1 read file archive jar"

// withPython lets the containers find the Python of the tests.
func withPython(t *testing.T, vars env.Vars) env.Vars {
	dir, _, _ := strings.Cut(lab.Vars(t, vars["SPARK_HOME"])["PATH"], ":")
	vars["PYSPARK_PYTHON"] = filepath.Join(dir, "python3")
	return vars
}

// driverOutput reads the first driver's stdout from the NodeManager's disk.
func (c *cluster) driverOutput(t *testing.T, client lab.Result) string {
	t.Helper()
	return c.driverLogs(t, client)[1]
}

// driverLogs returns stderr and stdout of each attempt.
func (c *cluster) driverLogs(t *testing.T, client lab.Result) (logs []string) {
	t.Helper()
	folders, err := filepath.Glob(filepath.Join(c.LogDir, idPattern.FindString(client.Stderr), "*_000001"))
	if err != nil || len(folders) == 0 {
		t.Fatalf("no log of the driver: %v\n%s", err, client.Stderr)
	}
	for _, folder := range folders {
		logs = append(logs, lab.ReadFile(t, folder+"/stderr"), lab.ReadFile(t, folder+"/stdout"))
	}
	return logs
}

// expectWholeLogs checks that a client under --logs has printed each line of each attempt once.
func (c *cluster) expectWholeLogs(t *testing.T, client lab.Result) {
	t.Helper()
	want := slices.Sorted(strings.Lines(strings.Join(c.driverLogs(t, client), "")))
	if diff := cmp.Diff(want, slices.Sorted(strings.Lines(client.Stdout))); diff != "" {
		t.Errorf("-on the node +printed:\n%s\n%s", diff, client.Stderr)
	}
}

// awaitAggregation returns when the NodeManager has uploaded the logs of a job, and no longer serves them.
func (c *cluster) awaitAggregation(t *testing.T, id string) {
	t.Helper()
	lab.Eventually(t, "the aggregated logs", func() bool {
		return regexp.MustCompile(id + `/localhost_\d+\n`).MatchString(c.Shell(t, "-ls", "-R", "/app-logs"))
	})
}

// awkward are arguments on which a shell, or the NodeManager, would act.
var awkward = []string{
	"", "two  words", "it's", `"quoted"`, "$HOME $(id) ${x}", "`id`", `a\\b \$c \" \`, "line\\\nbreak", "*", "--class",
	`{"a":{"b":{}}}`, "{{PWD}}", "<LOG_DIR><CPS><ADD_OPENS>",
}

func (c *cluster) testJobs(t *testing.T) {
	for i, version := range lab.Ends() {
		// Between them, the jobs get Spark's jars in each way, and stage to each file system.
		libraries := []string{"--conf=spark.firesteel.yarn.libCache=false", "--conf=spark.firesteel.yarn.libCache=true"}[i]
		staging := []string{"file://" + t.TempDir(), c.FS + "/user"}[i]
		t.Run("Java/"+version, func(t *testing.T) { c.testJava(t, version, libraries) })
		t.Run("Python/"+version, func(t *testing.T) { c.testPython(t, version, staging) })
	}
	for _, version := range slices.DeleteFunc(lab.Profiles(), func(version string) bool { return !lab.IsOld(version) }) {
		t.Run("Java/"+version, func(t *testing.T) { c.testJava(t, version, installed(lab.Spark(t, version))) })
		t.Run("Python/"+version, func(t *testing.T) { c.testPython(t, version, c.FS+"/user") })
	}
	t.Run("R", c.testR)
	c.asUser(t, "failing-driver", c.testFailingDriver)
	c.asUser(t, "two-attempts", c.testTwoAttempts)
	t.Run("client mode", func(t *testing.T) {
		home := lab.Spark(t, lab.Newest())
		vars := c.Vars(t, home)
		vars["SPARK_SUBMIT_OPTS"] = strings.Join(lab.QuickJVM, " ")
		args := append(small(installed(home), "--deploy-mode=client"), javaJob(t)...)
		lab.Expect(t, c.start(t, vars, args...).Wait(), 0, javaResult)
	})
}

func (c *cluster) testJava(t *testing.T, version, libraries string) {
	user := "java-" + version
	args := slices.Concat(onItsJava(t, version), small(libraries, "--conf=spark.yarn.includeDriverLogsLink=true"), javaJob(t), awkward)
	client := c.start(t, c.client(t, lab.Spark(t, version), user), args...)
	lab.ExpectNoHint(t, client.Cmd)
	result := client.Wait()
	lab.Expect(t, result, 0, "(state: FINISHED)", "\t final status: SUCCEEDED")
	lab.Expect(t, result, 0, "\t Driver Logs (stdout): "+c.NodeManagerWeb+"/node/containerlogs/container_")
	var want strings.Builder
	for _, arg := range awkward {
		fmt.Fprintf(&want, "arg %x.\n", arg)
	}
	fmt.Fprintf(&want, "user %s\n%s\n", user, javaResult)
	got := c.driverOutput(t, result)
	if strings.HasPrefix(version, "3.3.") { // It logs to stdout.
		got = strings.Join(regexp.MustCompile(`(?m)^(arg|user|executor) .*\n`).FindAllString(got, -1), "")
	}
	if got != want.String() {
		t.Errorf("the driver printed:\n%s\nwant:\n%s", got, &want)
	}
	c.expectStates(t, user, "FINISHED")
	c.expectStagingFolders(t, user, 0)
}

func (c *cluster) testPython(t *testing.T, version, staging string) {
	home := lab.Spark(t, version)
	// Stock cannot run a script with such a name.
	script := lab.WriteFile(t, filepath.Join(t.TempDir(), "my job (1).py"), lab.ReadFile(t, "testdata/job.py"))
	args := append(onItsJava(t, version), small(installed(home), "--logs", "--conf=spark.yarn.stagingDir="+staging, "--py-files=module.py,deps.zip", script)...)
	client := c.start(t, withPython(t, c.client(t, home, "python-"+version)), args...)
	lab.ExpectNoHint(t, client.Cmd)
	result := client.Wait()
	lab.Expect(t, result, 0)
	for _, line := range []string{"executor read file archive module zipped\n", "Registering signal handler for TERM\n", "Final app status: SUCCEEDED"} {
		if n := strings.Count(result.Stdout, line); n != 1 {
			t.Errorf("--logs printed %q %d times:\n%s%s", line, n, result.Stdout, result.Stderr)
		}
	}
}

func (c *cluster) testFailingDriver(t *testing.T, vars env.Vars, user string) {
	script := lab.WriteFile(t, filepath.Join(t.TempDir(), "fail.py"), "print('no input for', 'today')\nraise SystemExit(3)\n")
	result := c.start(t, withPython(t, vars), small(installed(vars["SPARK_HOME"]), script)...).Wait()
	id := idPattern.FindString(result.Stderr)
	lab.Expect(t, result, 1, "ERROR Client: Application diagnostics message: ", "Application "+id+" finished with failed status",
		"The end of the driver's stdout:\n  | no input for today\n", "The end of the driver's stderr:")
	c.expectStagingFolders(t, user, 0)
	lab.Expect(t, c.start(t, vars, "--status", id, "--wait").Wait(), 3)
}

// testTwoAttempts looks so seldom that the NodeManager may have let go of the logs by then.
func (c *cluster) testTwoAttempts(t *testing.T, vars env.Vars, _ string) {
	script := lab.WriteFile(t, filepath.Join(t.TempDir(), "fail.py"), "import os\nraise ValueError(os.environ['CONTAINER_ID'])\n")
	result := c.start(t, withPython(t, vars), small(installed(vars["SPARK_HOME"]),
		"--conf=spark.yarn.maxAppAttempts=2", "--conf=spark.yarn.report.interval=5s", "--logs", script)...).Wait()
	if attempts := strings.Count(result.Stdout, "\nValueError: container_"); attempts != 2 {
		t.Errorf("%d stack traces, want 2", attempts)
	}
	c.expectWholeLogs(t, result)
	id := idPattern.FindString(result.Stderr)
	c.awaitAggregation(t, id)
	c.expectWholeLogs(t, c.start(t, vars, "--status", id, "--logs").Wait())
}

// testNoProfile has stock's client submit from a vendor's build, and follows the job natively.
func (c *cluster) testNoProfile(t *testing.T, _ env.Vars, user string) {
	apache, vendor := lab.Spark(t, lab.Newest()), vendorHome(t)
	vars := withPython(t, c.Vars(t, vendor))
	vars["HADOOP_USER_NAME"], vars["SPARK_SUBMIT_OPTS"] = user, strings.Join(lab.QuickJVM, " ")
	script := lab.WriteFile(t, filepath.Join(t.TempDir(), "fail.py"), "print('from the', 'driver')\nraise SystemExit(3)\n")
	result := c.start(t, vars, small(installed(apache), "--conf=spark.yarn.tags=mine", "--wait", "--logs", script)...).Wait()
	lab.Expect(t, result, 3, "no profile", "from the driver\n")
	c.expectWholeLogs(t, result)
	c.expectStagingFolders(t, user, 0)

	c.awaitAggregation(t, idPattern.FindString(result.Stderr))
	tail := c.start(t, c.client(t, apache, user), "--status", idPattern.FindString(result.Stderr), "--tail=1").Wait()
	if lines := strings.SplitAfter(tail.Stdout, "\n"); len(lines) != 3 || lines[1] != "from the driver\n" {
		t.Errorf("--tail printed %q:\n%s", tail.Stdout, tail.Stderr)
	}
}

// vendorHome is the newest Spark under a version that has no profile.
func vendorHome(t *testing.T) string {
	apache, vendor := lab.Spark(t, lab.Newest()), lab.CopySpark(t, lab.Newest())
	jars, err := filepath.Glob(apache + "/jars/*.jar")
	lab.Must(t, errors.Join(err, os.Remove(vendor+"/jars"), os.Mkdir(vendor+"/jars", 0o755)))
	for _, jar := range jars {
		lab.Must(t, os.Symlink(jar, vendor+"/jars/"+strings.Replace(filepath.Base(jar), lab.Newest()+".jar", lab.Newest()+"-vendor-1.jar", 1)))
	}
	return vendor
}
