// Package hadoop_test checks the Hadoop layer against Hadoop's own classes and
// against real HDFS, Kerberos and S3 servers.
package hadoop_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/lab/oracle"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

type properties = map[string]string

// question writes a folder for the oracle.
func question(t *testing.T, content properties) string {
	t.Helper()
	return filepath.Dir(lab.WriteFile(t, filepath.Join(t.TempDir(), "question"), string(javaprops.Format(content))))
}

// ask has one JVM answer the questions in dirs, on the class path that stock would have.
func ask(t *testing.T, host *env.Host, topic string, dirs ...string) []properties {
	t.Helper()
	classPath := []string{host.ConfDir, host.Home + "/jars/*"}
	if dir := host.Vars["HADOOP_CONF_DIR"]; dir != "" {
		classPath = append(classPath, dir)
	}
	oracle.JVM{Suite: "hadoop", Release: lab.Releases()[0], Host: host, Options: jvmOptions(host), ClassPath: classPath}.Run(t, append([]string{topic}, dirs...)...)
	var answers []properties
	for _, dir := range dirs {
		answer := properties{}
		for _, entry := range must(javaprops.Parse(lab.ReadFile(t, filepath.Join(dir, "answer"))))(t) {
			answer[entry.Key] = entry.Value
		}
		answers = append(answers, answer)
	}
	return answers
}

// newHost is a machine with a release of Spark.
func newHost(t *testing.T, release string) *env.Host {
	t.Helper()
	home := lab.Spark(t, release)
	vars := lab.Vars(t, home)
	return &env.Host{Vars: vars, Dir: must(filepath.EvalSymlinks(t.TempDir()))(t), Home: home, ConfDir: vars["SPARK_CONF_DIR"], Version: release}
}

// connect returns the file systems as a user of host sees them.
func connect(t *testing.T, host *env.Host, spark properties) *storage.FS {
	t.Helper()
	return oracle.Connect(t, host, jvmOptions(host), spark)
}

func jvmOptions(host *env.Host) []string { return strings.Fields(host.Vars["SPARK_SUBMIT_OPTS"]) }

var check, wantRefusal = oracle.Check, oracle.WantRefusal

func must[T any](value T, err error) func(*testing.T) T { return oracle.Must(value, err) }

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// bareHost is a machine without Spark.
func bareHost(t *testing.T) *env.Host {
	t.Helper()
	return &env.Host{Vars: env.Vars{}, Dir: t.TempDir(), Version: lab.Newest()}
}
