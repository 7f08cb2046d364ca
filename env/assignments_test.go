package env

import (
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestAssignmentsMatchBash gives bash every random script that is read without it.
func TestAssignmentsMatchBash(t *testing.T) {
	starts := []string{"A=", "B=", "export A=", "  export C=", "\tB=", "# ", "", "A+=", "1A=", "export ", "UID=", "A ="}
	pieces := []string{
		"a", "/x:y", "=", "1", "$A", "${A}", "$B", "$Ab", "${A:-x}", "$C", "$", "$1", "$HOSTNAME", "$PWD", `"a b"`, `"$A  #"`, `'$A "'`, `"'"`, `""`, "''",
		`"`, "'", " ", " # c", "#", `\`, `"\$"`, "~", "*", ";", "\r", "é", `"é!"`, "{a,b}", "$(true)", "`true`", "$'a'", `$"a"`, "-D@%+,.",
	}
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	before := Vars{"A": "one  * two", "B": ""}
	var want []Vars
	var scripts []string
	for len(scripts) < 400 {
		var script string
		for range 1 + random.IntN(3) {
			script += starts[random.IntN(len(starts))]
			for range random.IntN(4) {
				script += pieces[random.IntN(len(pieces))]
			}
			script += "\n"
		}
		if vars, ok := applyAssignments(script, before); ok && !maps.Equal(vars, before) {
			if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(len(scripts))), []byte(script), 0o644); err != nil {
				t.Fatal(err)
			}
			scripts, want = append(scripts, script), append(want, vars)
		}
	}
	cmd := exec.Command("bash", "-c", `for ((i = 0; i < 400; i++)); do A='one  * two' B=; unset C; . ./$i; printf 'A=%s\0B=%s\0%s\0\1' "$A" "$B" "${C+C=$C}"; done`)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatal(err)
	}
	for i, report := range strings.Split(string(out), "\x01")[:len(scripts)] {
		if diff := cmp.Diff(ParseVars(strings.Split(report, "\x00")), want[i]); diff != "" {
			t.Errorf("%q (-bash +ours):\n%s", scripts[i], diff)
		}
	}
}

func TestUsualScriptNeedsNoBash(t *testing.T) {
	const script = `#!/usr/bin/env bash

# Options
export HADOOP_CONF_DIR=/etc/hadoop/conf
PATH=$PATH:/opt/bin # more
SPARK_SUBMIT_OPTS="-Da=1 -Db=${HADOOP_CONF_DIR}"
`
	got, _ := applyAssignments(script, Vars{"PATH": "/bin"})
	want := Vars{"HADOOP_CONF_DIR": "/etc/hadoop/conf", "PATH": "/bin:/opt/bin", "SPARK_SUBMIT_OPTS": "-Da=1 -Db=/etc/hadoop/conf"}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
