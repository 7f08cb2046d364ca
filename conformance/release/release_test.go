// Package release tests Firesteel as people get it: from a wheel, an archive, a
// package, go install, or as a module, and always outside the checkout.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// succeed returns all that a command prints, which must exit with status 0.
func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	result := lab.Run(t, cmd)
	if result.Exit != 0 {
		t.Fatalf("%s: exit status %d\n%s%s", cmd, result.Exit, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

// tool runs a build tool in dir. It has no time limit of its own, since it may
// have to compile every dependency.
func tool(t *testing.T, dir string, words ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func expect(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
}

const tag = "v0.9.0"

// clone commits the working tree to a new repository, tags it, and clones that
// by its URL. What git ignores stays behind.
func clone(t *testing.T) string {
	t.Helper()
	git, origin, dir := lab.Need(t, "git", "install git"), t.TempDir(), t.TempDir()
	tool(t, origin, git, "init", "-q")
	tool(t, origin, git, "--work-tree", lab.Root(), "add", "-A")
	tool(t, origin, git, "-c", "user.name=lab", "-c", "user.email=lab@localhost", "commit", "-q", "-m", "Release")
	tool(t, origin, git, "tag", tag)
	tool(t, dir, git, "clone", "-q", "file://"+origin, ".")
	return dir
}

func runExample(t *testing.T, program, example string) {
	t.Helper()
	vars := lab.Vars(t, lab.Spark(t, lab.Newest()))
	vars["SPARK_SUBMIT_OPTS"] = strings.Join(lab.QuickJVM, " ")
	expect(t, succeed(t, lab.Command(vars, program, "--master", "local[1]", "--conf", "spark.ui.enabled=false", example)), "Pi is roughly 3.1")
	expect(t, succeed(t, lab.Command(vars, program, "--version")), "Firesteel "+tag)
}

func TestGoInstall(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	tool(t, source, "env", "GOBIN="+bin, "go", "install", "-buildvcs=true", "./cmd/...")
	example := lab.WriteFile(t, filepath.Join(t.TempDir(), "pi.py"), lab.ReadFile(t, source+"/examples/pi.py"))
	lab.Must(t, os.RemoveAll(source))
	runExample(t, bin+"/spark-submit", example)
}

func TestWorkflows(t *testing.T) {
	actionlint := filepath.Join(lab.Conda(t, "actionlint-1.7.12", "--no-deps", "actionlint=1.7.12"), "actionlint")
	workflows, err := filepath.Glob(filepath.Join(lab.Root(), ".github/workflows/*.yml"))
	lab.Must(t, err)
	tool(t, lab.Root(), append([]string{actionlint}, workflows...)...)
	expect(t, lab.ReadFile(t, filepath.Join(lab.Root(), ".github/workflows/ci.yml")), "run: bash .ci/run")
}
