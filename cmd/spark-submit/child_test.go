package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// withJava is spark-submit on a machine whose java is a shell script.
func withJava(t *testing.T, script string, args ...string) *exec.Cmd {
	dir := t.TempDir()
	if err := fakeSpark(dir, "4.1.2"); err != nil {
		t.Fatal(err)
	}
	cmd := command(t, env.Vars{"SPARK_HOME": dir + "/spark", "JAVA_HOME": "", "FAKE_JAVA_SCRIPT": script}, args...)
	cmd.Dir = dir
	return cmd
}

func TestClientModeJSON(t *testing.T) {
	t.Parallel()
	for exit, phase := range map[int]string{0: "succeeded", 7: "failed"} {
		cmd := withJava(t, "cat; exit "+strconv.Itoa(exit), "--json", "job.py")
		cmd.Stdin = strings.NewReader("from stdin\n")
		r := lab.Run(t, cmd)
		lab.Expect(t, r, exit, "from stdin\n")
		if lines := lab.JSONLines(t, r.Stdout); len(lines) != 2 || lines[0].Phase != "running" || lines[1].Phase != phase || *lines[1].ExitCode != exit {
			t.Errorf("got:\n%s", r.Stdout)
		}
	}
}

func TestClientModeExecsUnlessItMustStay(t *testing.T) {
	t.Parallel()
	for flag, same := range map[string]bool{"--wait": true, "--start-timeout=1h": true, "--timeout=1h": false} {
		p := lab.Start(t, withJava(t, "echo $$", flag, "job.py"))
		if r := p.Wait(); r.Exit != 0 || (r.Stdout == strconv.Itoa(p.Cmd.Process.Pid)+"\n") != same {
			t.Errorf("%s: %+v from %d", flag, r, p.Cmd.Process.Pid)
		}
	}
}

func TestClientModeTimeoutEndsDescendants(t *testing.T) {
	t.Parallel()
	const sleeper = "sleep 600 & echo $! >pid; wait"
	for name, script := range map[string]string{
		"a child": sleeper,
		"the child of one that the driver has ended": "trap 'kill $!; wait; exit' TERM; (" + sleeper + ") & wait",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := withJava(t, script, "--timeout=3s", "job.py")
			lab.Expect(t, lab.Run(t, cmd), 124, "not finished within the timeout")
			if pid, err := os.ReadFile(filepath.Join(cmd.Dir, "pid")); err == nil { // A slow machine may not get that far.
				awaitEnd(t, string(pid))
			}
		})
	}
}

func awaitEnd(t *testing.T, pid string) {
	t.Helper()
	lab.Eventually(t, "the process "+pid+" to end", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(pid)).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func TestChildDiesWithItsParent(t *testing.T) {
	t.Parallel()
	m := lab.StartFakeMaster(t, "RUNNING", nil)
	for name, args := range map[string][]string{"a driver": {"--timeout=10m", "job.py"}, "stock's client": m.Args("--route=jvm", "--timeout=10m")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := withJava(t, "trap '' TERM; sleep 600 & echo $$ $! >pids; echo ready; wait", args...)
			p := lab.Start(t, cmd)
			p.Await("ready\n")
			lab.Must(t, p.Cmd.Process.Kill())
			for pid := range strings.FieldsSeq(lab.ReadFile(t, filepath.Join(cmd.Dir, "pids"))) {
				awaitEnd(t, pid)
			}
		})
	}
}

func TestDriverThatExitsWellAtItsTimeout(t *testing.T) {
	t.Parallel()
	r := lab.Run(t, withJava(t, "trap 'exit 0' TERM; while :; do sleep 0.1; done", "--timeout=3s", "--json", "job.py"))
	if lab.Expect(t, r, 124); strings.Contains(r.Stdout, "succeeded") {
		t.Errorf("got:\n%s", r.Stdout)
	}
}

// The client's request may arrive after it has been stopped.
func TestClientStoppedInMidRequest(t *testing.T) {
	t.Parallel()
	m := lab.StartFakeMaster(t, "RUNNING", nil)
	p := lab.Start(t, withJava(t, "echo sending; exec sleep 600", m.Args("--route=jvm", "--wait", "--kill-on-signal", "--json")...))
	p.Await("sending\n")
	lab.Must(t, p.Cmd.Process.Signal(syscall.SIGTERM))
	lab.Expect(t, p.Wait(), 143, "outcome unknown", `"mayBeRunning":true,"phase":"unknown"`)
}

func TestClientModePassesSignalsOn(t *testing.T) {
	t.Parallel()
	p := lab.Start(t, withJava(t, "trap 'exit 9' TERM; echo ready; while :; do sleep 0.1; done", "--timeout=1h", "job.py"))
	p.Await("ready")
	if err := p.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	lab.Expect(t, p.Wait(), 9)
}

func TestFollowingStocksClient(t *testing.T) {
	t.Parallel()
	const logsID = "echo '26/01/01 00:00:00 INFO RestSubmissionClient: Submission successfully created as " + firstID + ". Polling'"
	for name, c := range map[string]struct {
		state, script, flag string
		exit                int
		want                string
	}{
		"the driver fails":       {"FAILED", "CREATE;" + logsID, "--logs", 1, "its log\n"},
		"the id is not logged":   {"FINISHED", "CREATE", "--json", 1, "outcome unknown"},
		"the client fails":       {"", "echo 'no way' >&2; exit 101", "--json", 101, `"error":"Spark exited with status 101"`},
		"it submits nothing":     {"", "true", "--wait", 1, "without submitting"},
		"it hangs once it is in": {"RUNNING", "CREATE;" + logsID + "; sleep 600", "--timeout=5s", 124, "not finished within the timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := lab.StartFakeMaster(t, "", nil)
			m.Set(c.state, "its log\n")
			create := "curl -so /dev/null -X POST " + strings.Replace(m.URL, "spark", "http", 1) + "/v1/submissions/create"
			script := `echo "$@";` + strings.ReplaceAll(c.script, "CREATE", create)
			r := lab.Run(t, withJava(t, script, m.Args("--route=jvm", c.flag)...))
			lab.Expect(t, r, c.exit, c.want, "waitAppCompletion=false")
			if c.exit == 124 && m.Requests("kill") != m.Requests("create") {
				t.Errorf("the driver was left running:\n%s", r.Stderr)
			}
		})
	}
}
