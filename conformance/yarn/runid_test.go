package yarn

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (c *cluster) testRunIDs(t *testing.T) {
	c.asUser(t, "racing-callers", c.testRacingCallers)
	c.asUser(t, "killed-callers", c.testKilledCallers)
	c.asUser(t, "completed-claim", c.testCompletedClaim)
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
}
