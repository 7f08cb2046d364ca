package yarn

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (c *cluster) testRunIDs(t *testing.T) {
	c.asUser(t, "racing-callers", c.testRacingCallers)
	c.asUser(t, "killed-callers", c.testKilledCallers)
	c.asUser(t, "completed-claim", c.testCompletedClaim)
	c.asUser(t, "changed-timeout", c.testChangedTimeout)
	c.asUser(t, "old-claim", c.testOldClaim)
	t.Run("second ResourceManager", c.testSecondManager)
	c.testRefusedSubmissions(t)
	c.testSignalsInFlight(t)
	t.Run("jvm route", c.testRunIDsOnJVMRoute)
}

// race starts many callers at once, and returns the id that all of them print.
func (c *cluster) race(t *testing.T, vars env.Vars, args []string) (id string) {
	t.Helper()
	var callers []*lab.Process
	for range 32 {
		callers = append(callers, c.start(t, vars, args...))
	}
	for _, caller := range callers {
		result := caller.Wait()
		if id == "" {
			id = idPattern.FindString(result.Stdout)
		}
		lab.Expect(t, result, 0, `"id":"`+id+`"`, "Submitted application "+id)
		lab.JSONLines(t, result.Stdout)
	}
	return id
}

func (c *cluster) testRacingCallers(t *testing.T, vars env.Vars, user string) {
	const runID = "--run-id=nightly/2026-01-01 ü"
	args := parked(noWait, "--json", runID)
	first := c.race(t, vars, args)
	c.expectStates(t, user, "ACCEPTED")
	c.expectStagingFolders(t, user, 1)
	lab.Expect(t, c.start(t, vars, append(args, "another argument")...).Wait(), 1, "belongs to "+first)

	lab.Expect(t, c.start(t, vars, "--kill", first).Wait(), 0)
	second := c.race(t, vars, args)
	if apps := c.applications(t, user); len(apps) != 2 || second == first {
		t.Fatalf("after a kill, the retries made %v", apps)
	}
	c.expectStagingFolders(t, user, 1)

	lab.Expect(t, c.start(t, vars, parked(noWait, "--name=unrelated")...).Wait(), 0)
	for want, options := range map[int][]string{3: nil, 2: {runID}, 1: {runID, "--state=pending"}} {
		listed := c.start(t, vars, append(options, "--list", "--json")...).Wait()
		lab.Expect(t, listed, 0, second)
		if lines := lab.JSONLines(t, listed.Stdout); len(lines) != want {
			t.Errorf("%q lists %d jobs, want %d:\n%s", options, len(lines), want, listed.Stdout)
		}
	}
}

// testKilledCallers kills a caller at a random moment of a submission's time, and tries again.
func (c *cluster) testKilledCallers(t *testing.T, vars env.Vars, user string) {
	const rounds, atOnce = 200, 8
	random, ids := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	args := func(round int) []string { return parked(noWait, fmt.Sprint("--run-id=round ", round)) }
	// The first batch is left to finish, and shows how long one takes.
	var duration time.Duration
	for first := -atOnce; first < rounds; first += atOnce {
		var killers sync.WaitGroup
		start := time.Now()
		for round := first; round < first+atOnce; round++ {
			caller := c.start(t, vars, args(round)...)
			if delay := time.Duration(random.Float64() * float64(duration)); first >= 0 {
				killers.Go(func() {
					time.Sleep(delay)
					caller.Kill()
				})
			} else {
				killers.Go(func() { caller.Wait() })
			}
		}
		if killers.Wait(); first < 0 {
			duration = time.Since(start)
		}
		var retries []*lab.Process
		for round := first; round < first+atOnce; round++ {
			retries = append(retries, c.start(t, vars, args(round)...))
		}
		for _, retry := range retries {
			result := retry.Wait()
			lab.Expect(t, result, 0, "(state: ACCEPTED)")
			ids[idPattern.FindString(result.Stderr)] = true
		}
	}
	apps := c.applications(t, user)
	if len(apps) != rounds+atOnce || len(ids) != len(apps) {
		t.Errorf("%d applications, of which the retries named %d, want %d", len(apps), len(ids), rounds+atOnce)
	}
}

// testCompletedClaim kills a caller just before its submission, so that a retry has to run the job.
func (c *cluster) testCompletedClaim(t *testing.T, vars env.Vars, user string) {
	job := append(small(installed(vars["SPARK_HOME"]), "--run-id=once"), javaJob(t)...)
	reached := make(chan bool)
	caller := c.start(t, vars, append([]string{c.through(t, func(method string, _ []byte) relayAction {
		if method != "submitApplication" {
			return deliver
		}
		close(reached)
		return swallow
	})}, job...)...)
	<-reached
	caller.Kill()
	for range 2 { // The second finds that the job has succeeded.
		lab.Expect(t, c.start(t, vars, job...).Wait(), 0, "Submitted application "+idPattern.FindString(caller.Output()), "final status: SUCCEEDED")
		c.expectStates(t, user, "FINISHED")
		c.expectStagingFolders(t, user, 0)
	}
	if marks, _ := c.files.Glob(t.Context(), c.path("/user/"+user+"/.firesteel-runs/*/1/succeeded")); len(marks) != 1 {
		t.Error("the claim does not record the success")
	}
}

// testChangedTimeout lets each caller die, so that only YARN's limit is left.
func (c *cluster) testChangedTimeout(t *testing.T, vars env.Vars, user string) {
	const century = 100 * 365 * 24 * time.Hour
	for _, limit := range []time.Duration{10 * time.Hour, 100 * time.Hour, century, 5 * time.Hour} {
		flag := "--timeout=" + limit.String()
		if limit == century {
			flag = "--wait"
		}
		caller := c.start(t, vars, parked("--run-id=limited", flag)...)
		caller.Await("(state: ACCEPTED)")
		caller.Kill()
		c.expectLifetime(t, user, limit)
	}
	c.expectStates(t, user, "ACCEPTED")
}

func (c *cluster) testRefusedSubmissions(t *testing.T) {
	for user, option := range map[string]string{
		"refused-memory": "--driver-memory=900g", "refused-cores": "--driver-cores=1000", "refused-queue": "--queue=nowhere",
	} {
		c.asUser(t, user, func(t *testing.T, vars env.Vars, user string) {
			lab.Expect(t, c.start(t, vars, append(parked(noWait, "--run-id=id", option), "typo")...).Wait(), 1)
			if claims := c.list(t, "/user/"+user+"/.firesteel-runs"); user == "refused-memory" && len(claims) > 0 {
				t.Errorf("it left %v", claims)
			}
			corrected := c.start(t, vars, parked(noWait, "--run-id=id")...).Wait()
			lab.Expect(t, corrected, 0, "(state: ACCEPTED)")
			id := idPattern.FindString(corrected.Stderr)
			lab.Expect(t, c.start(t, vars, parked(noWait, "--run-id=id")...).Wait(), 0, "Submitted application "+id, "no other driver")
			lab.Expect(t, c.start(t, vars, append(parked(noWait, "--run-id=id"), "typo")...).Wait(), 1, "belongs to "+id)
		})
	}
}

// testSignalsInFlight signals a caller while the first call of a method is on its way.
func (c *cluster) testSignalsInFlight(t *testing.T) {
	for user, test := range map[string]struct{ method, flag, state string }{
		"signal-in-claimed-submit":    {"submitApplication", "--kill-on-signal", "KILLED"},
		"signal-after-claimed-submit": {"getApplicationReport", "--kill-on-signal", "KILLED"},
		"signal-leaves-claimed-job":   {"getApplicationReport", "--wait", "ACCEPTED"},
	} {
		c.asUser(t, user, func(t *testing.T, vars env.Vars, user string) {
			var held atomic.Bool
			caller := c.start(t, vars, parked("--run-id=id", "--json", "--wait", test.flag, c.through(t, func(method string, _ []byte) relayAction {
				if method == test.method && !held.Swap(true) {
					return swallow
				}
				return deliver
			}))...)
			lab.Eventually(t, test.method, held.Load)
			lab.Must(t, caller.Cmd.Process.Signal(syscall.SIGTERM))
			result := caller.Wait()
			lab.Expect(t, result, 143)
			c.expectStates(t, user, test.state)
			lines := lab.JSONLines(t, result.Stdout)
			if last := lines[len(lines)-1]; last.ID != c.applications(t, user)[0].ID || last.MayBeRunning != (test.state != "KILLED") {
				t.Errorf("it ends with %+v", last)
			}
		})
	}
}

// testSecondManager has a ResourceManager that knows none of the first one's jobs. At an address of
// its own it is another cluster with the same HDFS, and at the first one's it is that after a restart.
func (c *cluster) testSecondManager(t *testing.T) {
	const address = "--conf=spark.hadoop.yarn.resourcemanager.address="
	second := startCluster(t, lab.HadoopOptions{NoHDFS: true, NoNodeManager: true})
	c.asUser(t, "two-clusters", func(t *testing.T, vars env.Vars, user string) {
		lab.Expect(t, c.start(t, vars, parked(noWait, "--run-id=id")...).Wait(), 0)
		again := c.start(t, vars, parked(noWait, "--run-id=id", address+second.ResourceManager)...).Wait()
		second.expectStates(t, user)
		lab.Expect(t, again, 1, "on the cluster of "+c.ResourceManager)
	})
	c.asUser(t, "forgotten-success", func(t *testing.T, vars env.Vars, user string) {
		var current atomic.Pointer[cluster]
		current.Store(c)
		front := lab.Serve(t, func(client net.Conn) {
			relayCalls(client, current.Load().ResourceManager, func(string, []byte) relayAction { return deliver })
		})
		job := append(small(installed(vars["SPARK_HOME"]), address+front, "--run-id=id", "--json"), javaJob(t)...)
		lab.Expect(t, c.start(t, vars, job...).Wait(), 0, `"phase":"succeeded"`)
		current.Store(second)
		again := c.start(t, vars, append([]string{"--timeout=10s"}, job...)...).Wait()
		second.expectStates(t, user)
		lab.Expect(t, again, 0, `"reused":true`, `"phase":"succeeded"`)
	})
}

// testOldClaim starts from the folders that the release ddab009 made for this
// command line, with the id of an application of this cluster.
func (c *cluster) testOldClaim(t *testing.T, vars env.Vars, user string) {
	id := idPattern.FindString(c.start(t, vars, parked(noWait)...).Wait().Stderr)
	for folder := range strings.FieldsSeq(lab.ReadFile(t, "testdata/claim-ddab009.txt")) {
		lab.Must(t, c.files.MkdirAll(t.Context(), c.path("/user/"+user+"/"+idPattern.ReplaceAllString(folder, id)), 0o700))
	}
	c.Shell(t, "-chown", "-R", user, "/user/"+user)
	args := append(parked(noWait, "--run-id=nightly/2026-01-01 ü"), "2026-01-01")
	lab.Expect(t, c.start(t, vars, args...).Wait(), 0, "Submitted application "+id, "no other driver")
	lab.Expect(t, c.start(t, vars, append(args, "other")...).Wait(), 1, "belongs to "+id)
	c.expectStates(t, user, "ACCEPTED")
	lab.Expect(t, c.start(t, vars, "--kill", id).Wait(), 0)
	lab.Expect(t, c.start(t, vars, args...).Wait(), 0, "(state: ACCEPTED)")
	if apps := c.applications(t, user); len(apps) != 2 {
		t.Errorf("after a kill, a retry made %v", apps)
	}
}
