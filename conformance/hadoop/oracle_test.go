// Package hadoop_test checks the Hadoop layer against Hadoop's own classes and
// against real HDFS, Kerberos and S3 servers.
package hadoop_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/lab"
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
	oracle := lab.Jar(t, lab.Spark(t, lab.Releases()[0])+"/jars/*", filepath.Join(lab.Root(), "conformance/hadoop/testdata/Oracle.java"))
	classPath := []string{oracle, host.ConfDir, host.Home + "/jars/*"}
	if dir := host.Vars["HADOOP_CONF_DIR"]; dir != "" {
		classPath = append(classPath, dir)
	}
	args := slices.Concat(lab.QuickJVM, strings.Fields(host.Vars["SPARK_SUBMIT_OPTS"]),
		[]string{"-cp", strings.Join(classPath, ":"), "Oracle", topic}, dirs)
	cmd := lab.Command(host.Vars, lab.Need(t, "java", "install a JDK, release 17"), args...)
	cmd.Dir = host.Dir
	if result := lab.Run(t, cmd); result.Exit != 0 {
		t.Fatalf("the oracle failed:\n%s%s", result.Stdout, result.Stderr)
	}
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
	conf := must(hadoop.Load(host, lab.Properties(host), spark))(t)
	user := must(hadoop.LogIn(host, conf, hadoop.Identity{Principal: spark["spark.kerberos.principal"], Keytab: spark["spark.kerberos.keytab"]}))(t)
	files := storage.New(host, conf, user)
	t.Cleanup(func() {
		files.Close()
		user.Close()
	})
	return files
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if refusal, ok := errors.AsType[*diag.NeedsJVM](err); !ok || !strings.Contains(refusal.Reason, text) {
		t.Errorf("got %v, want a refusal with %q", err, text)
	}
}

// bareHost is a machine without Spark.
func bareHost(t *testing.T) *env.Host {
	t.Helper()
	return &env.Host{Vars: env.Vars{}, Dir: t.TempDir(), Version: lab.Newest()}
}
