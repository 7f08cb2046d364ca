// Package callers tests --install, --doctor and --completion, and runs the real
// programs that call spark-submit against a Spark home with Firesteel installed.
package callers

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func run(t *testing.T, vars env.Vars, program string, args ...string) lab.Result {
	t.Helper()
	return lab.Run(t, lab.Command(vars, program, args...))
}

// submit runs Firesteel's own spark-submit, from outside any Spark home.
func submit(t *testing.T, vars env.Vars, args ...string) lab.Result {
	t.Helper()
	return run(t, vars, filepath.Join(lab.Bin(t), "spark-submit"), args...)
}

// through points vars at a home in which Firesteel is installed. Stock's launcher
// cannot start in that environment, so whatever runs has come through Firesteel.
func through(home string, vars env.Vars) env.Vars {
	vars["SPARK_HOME"] = home
	vars["SPARK_LAUNCHER_OPTS"] = "-no-such-option"
	vars["SPARK_SUBMIT_OPTS"] = quickJVM
	vars["PYTHONDONTWRITEBYTECODE"] = "1" // The home's modules are links into the shared one.
	return vars
}

var quickJVM = strings.Join(lab.QuickJVM, " ")

// installed returns a new home with Firesteel in it, and a caller's environment.
func installed(t *testing.T) (string, env.Vars) {
	t.Helper()
	home := lab.InstalledSpark(t, lab.Newest())
	vars := through(home, lab.Vars(t, home))
	lab.WriteFile(t, filepath.Join(vars["SPARK_CONF_DIR"], "spark-defaults.conf"), "spark.master local[1]\nspark.ui.enabled false\n")
	return home, vars
}

func testdata(name string) string {
	return filepath.Join(lab.Root(), "conformance", "callers", "testdata", name)
}

// jar holds the classes Job and Launch.
func jar(t *testing.T) string {
	t.Helper()
	return lab.Jar(t, lab.Spark(t, lab.Newest())+"/jars/*", testdata("Job.java"), testdata("Launch.java"))
}
