// Package launch compares arguments, plans and java commands with stock's, and
// runs real jobs on the jvm and direct routes.
package launch

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

type question struct {
	Kind string   `json:"kind"`
	Text string   `json:"text"`
	Argv []string `json:"argv"`
	Env  env.Vars `json:"env"`
}

type answer struct {
	Error     *string
	Command   []string
	Env       map[string]string
	Action    string
	MainClass string
	Args      []string
	Classpath []string
	Conf      map[string]string
}

// ask has one JVM of a release, working in dir, answer all questions.
func ask(t *testing.T, version, dir string, questions []question) []answer {
	t.Helper()
	home := lab.Spark(t, version)
	jars := home + "/jars/*"
	oracle := lab.Jar(t, jars, "testdata/Oracle.java")
	encoded, err := json.Marshal(questions)
	if err != nil {
		t.Fatal(err)
	}
	scratch := t.TempDir()
	in, out := lab.WriteFile(t, filepath.Join(scratch, "in.json"), string(encoded)), filepath.Join(scratch, "out.json")
	cmd := lab.Command(lab.Vars(t, home), "java", slices.Concat(lab.QuickJVM, []string{
		"--add-opens=java.base/java.util=ALL-UNNAMED", "-Djava.io.tmpdir=" + scratch, "-Duser.home=" + scratch,
		"-cp", oracle + ":" + jars, "Oracle", in, out,
	})...)
	cmd.Dir = dir
	if result := lab.Run(t, cmd); result.Exit != 0 {
		t.Fatalf("the oracle failed:\n%s", result.Stderr)
	}
	var answers []answer
	if err := json.Unmarshal([]byte(lab.ReadFile(t, out)), &answers); err != nil || len(answers) != len(questions) {
		t.Fatalf("%d answers to %d questions: %v", len(answers), len(questions), err)
	}
	return answers
}
