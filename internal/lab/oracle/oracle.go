// Package oracle is what the suites share that compare Firesteel's file systems
// with Hadoop's. It is apart from lab, which the tests of those layers import.
package oracle

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/java"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A JVM runs the class Oracle of the suite's testdata/Oracle.java.
type JVM struct {
	// Suite is a folder in conformance.
	Suite string
	// Release is the Spark that the class is compiled against.
	Release string
	// Host has the environment and the working directory.
	Host               *env.Host
	Options, ClassPath []string
}

// Run ends the test unless the oracle succeeds.
func (j JVM) Run(t *testing.T, args ...string) {
	t.Helper()
	jar := lab.Jar(t, lab.Spark(t, j.Release)+"/jars/*", filepath.Join(lab.Root(), "conformance", j.Suite, "testdata", "Oracle.java"))
	classPath := strings.Join(append([]string{jar}, j.ClassPath...), string(os.PathListSeparator))
	cmd := lab.Command(j.Host.Vars, "java", slices.Concat(lab.QuickJVM, j.Options, []string{"-cp", classPath, "Oracle"}, args)...)
	cmd.Dir = j.Host.Dir
	lab.Expect(t, lab.Run(t, cmd), 0)
}

// Connect returns Firesteel's file systems as a job on host sees them, with those
// JVM options and Spark settings. They are closed when the test ends.
func Connect(t *testing.T, host *env.Host, options []string, spark map[string]string) *storage.FS {
	t.Helper()
	conf := Must(hadoop.Load(host, java.SystemProperties(host, options), spark))(t)
	user := Must(hadoop.LogIn(host, conf, hadoop.Identity{Principal: spark["spark.kerberos.principal"], Keytab: spark["spark.kerberos.keytab"]}))(t)
	files := storage.New(host, conf, user)
	t.Cleanup(func() {
		files.Close()
		user.Close()
	})
	return files
}

// Must is Check for a call that also returns a value: Must(f())(t).
func Must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check ends the test on an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantRefusal expects an error that asks for the jvm route, with text in its reason.
func WantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if refusal, ok := errors.AsType[*diag.NeedsJVM](err); !ok || !strings.Contains(refusal.Reason, text) {
		t.Errorf("got %v, want a refusal with %q", err, text)
	}
}
