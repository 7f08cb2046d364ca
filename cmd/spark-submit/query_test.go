package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

const firstID = "driver-20260101000000-0000"

func TestEveryFailurePrintsJSON(t *testing.T) {
	t.Parallel()
	m, dead := lab.StartFakeMaster(t, "RUNNING", nil), lab.StartFakeMaster(t, "", nil)
	dead.Stop()
	deaf := lab.StartFakeMaster(t, "", func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	for name, c := range map[string]struct {
		args             []string
		exit             int
		phase            string
		failed, mayBeRun bool
	}{
		"accepted":          {m.Args(), 0, "running", false, false},
		"a bad flag":        {m.Args("--nope=1"), 1, "failed", true, false},
		"no master":         {dead.Args(), 1, "failed", true, false},
		"a lost reply":      {deaf.Args("--conf=spark.rpc.askTimeout=2s"), 1, "unknown", true, true},
		"an unknown status": {m.Args("--status=x"), 0, "unknown", false, false},
		"an unknown kill":   {m.Args("--kill=x"), 1, "unknown", true, false},
	} {
		r := run(t, append([]string{"--json"}, c.args...)...)
		lines := lab.JSONLines(t, r.Stdout)
		if len(lines) == 0 {
			t.Fatalf("%s: no line\n%s", name, r.Stderr)
		}
		if last := lines[len(lines)-1]; r.Exit != c.exit || last.Phase != c.phase || last.ExitCode == nil || (last.Error != "") != c.failed || last.MayBeRunning != c.mayBeRun {
			t.Errorf("%s: exit status %d, %s", name, r.Exit, r.Stdout)
		}
	}
}

func TestDoctorAndDryRunFitTheSchema(t *testing.T) {
	t.Parallel()
	m := lab.StartFakeMaster(t, "", nil)
	lab.Expect(t, run(t, m.Args("--dry-run", "--json")...), 0, `"route": "native"`)
	if r := run(t, "--doctor", "--json", "--master", "nowhere"); r.Exit != 1 || !strings.Contains(r.Stdout, `{"topic":"Master","level":"fail",`) {
		t.Errorf("exit status %d:\n%s%s", r.Exit, r.Stdout, r.Stderr)
	}
}

func TestList(t *testing.T) {
	t.Parallel()
	m := lab.StartFakeMaster(t, "RUNNING", nil)
	run(t, m.Args()...)
	r := run(t, m.Args("--list")...)
	if rows := strings.Split(r.Stdout, "\n"); len(rows) != 3 || !slices.Equal(strings.Fields(rows[1])[:3], []string{firstID, "a/Main", "running"}) {
		t.Errorf("got:\n%s%s", r.Stdout, r.Stderr)
	}
	for flag, want := range map[string]int{"--name=*n": 1, "--name=Main": 0, "--state=failed,running": 1, "--state=pending": 0} {
		if r := run(t, m.Args("--list", "--json", flag)...); r.Exit != 0 || strings.Count(r.Stdout, "\n") != want {
			t.Errorf("%s gives:\n%s%s", flag, r.Stdout, r.Stderr)
		}
	}
	lab.Expect(t, run(t, m.Args("--list", "--name=[")...), 1, "not a valid glob")
}

func TestTail(t *testing.T) {
	t.Parallel()
	m := lab.StartFakeMaster(t, "RUNNING", nil)
	run(t, m.Args()...)
	long := strings.Repeat("é", 200_000) + "\n"
	m.Set("RUNNING", "first\n"+long+long+"last")
	for lines, want := range map[string]string{"0": "", "1": "last\n", "2": long + "last\n", "9": "first\n" + long + long + "last\n"} {
		if r := run(t, m.Args("--status", firstID, "--tail", lines)...); r.Exit != 0 || r.Stdout != want {
			t.Errorf("--tail %s: exit status %d, %d bytes for %d\n%s", lines, r.Exit, len(r.Stdout), len(want), r.Stderr)
		}
	}
}

func TestQuiet(t *testing.T) {
	t.Parallel()
	r := run(t, lab.StartFakeMaster(t, "FINISHED", nil).Args("--quiet", "--wait")...)
	if r.Exit != 0 || !strings.HasPrefix(r.Stderr, firstID+" is FINISHED after ") || strings.Count(r.Stderr, "\n") != 1 {
		t.Errorf("exit status %d:\n%s", r.Exit, r.Stderr)
	}
}
