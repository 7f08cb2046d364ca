package yarn

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// testRunIDsOnJVMRoute runs its parts side by side, since they mostly wait.
func (c *cluster) testRunIDsOnJVMRoute(t *testing.T) {
	for user, test := range map[string]func(*testing.T, string){
		"jvm-then-native":  c.testBegunOnJVMRoute,
		"jvm-voids-claim":  c.testVoidedClaim,
		"jvm-dies":         c.testExpiredLease,
		"jvm-forgotten":    c.testForgottenOnJVMRoute,
		"jvm-signalled":    c.testSignalOnJVMRoute,
		"jvm-submits-none": c.testReleasedClaim,
	} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			test(t, user)
		})
	}
}

const viaJVM = "--route=jvm"

func (c *cluster) testBegunOnJVMRoute(t *testing.T, user string) {
	vars := c.withJava(t, user)
	job := append(small(installed(vars["SPARK_HOME"]), "--run-id=id"), javaJob(t)...)
	first := c.start(t, vars, append([]string{viaJVM, "--wait"}, job...)...)
	first.Await("Submitted application ")
	id := idPattern.FindString(first.Output())
	lab.Expect(t, c.start(t, vars, job...).Wait(), 0, id, "no other driver", "final status: SUCCEEDED")
	lab.Expect(t, first.Wait(), 0)
	if output := c.driverOutput(t, first.Wait()); !strings.Contains(output, javaResult) {
		t.Errorf("the driver printed:\n%s", output)
	}
	again := c.start(t, vars, append([]string{viaJVM, "--json"}, job...)...).Wait()
	lab.Expect(t, again, 0, "nothing ran: "+id, `"reused":true`)
	c.expectStates(t, user, "FINISHED")
	if left, _ := c.files.Glob(t.Context(), c.path("/user/"+user+"/.firesteel-runs/*/1/staging/*/.sparkStaging/*")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

// heldSubmission starts a caller, and returns when its submission has reached
// a relay. That passes it on when release is called.
func (c *cluster) heldSubmission(t *testing.T, user string, flags ...string) (caller *lab.Process, release func()) {
	reached, released := make(chan bool, 10), make(chan bool)
	caller = c.start(t, c.withJava(t, user), parked(append(flags, noWait, "--run-id=id", c.through(t, func(method string, _ []byte) relayAction {
		if method == "submitApplication" {
			reached <- true
			select {
			case <-released:
			case <-t.Context().Done():
			}
			if slices.Contains(flags, viaJVM) {
				return delayRequest // Its sender has gone.
			}
		}
		return deliver
	}))...)...)
	lab.Eventually(t, "the submission", func() bool { return len(reached) > 0 })
	return caller, func() { close(released) }
}

// testVoidedClaim holds up a native caller until one on the jvm route has taken over.
func (c *cluster) testVoidedClaim(t *testing.T, user string) {
	slow, release := c.heldSubmission(t, user, "--json")
	result := c.start(t, c.withJava(t, user), parked(noWait, "--run-id=id", viaJVM)...).Wait()
	lab.Expect(t, result, 0)
	release()
	live := chaotic{c}.Live(t, user)
	if len(live) != 1 {
		t.Fatalf("live: %v", live)
	}
	lab.Expect(t, slow.Wait(), 0, `"id":"`+live[0], `"reused":true`)
	c.expectStagingFolders(t, user, 0)
}

// testExpiredLease kills a caller on the jvm route, whose submission arrives after a retry's.
func (c *cluster) testExpiredLease(t *testing.T, user string) {
	dead, release := c.heldSubmission(t, user, viaJVM)
	dead.Kill()
	retry := c.start(t, c.withJava(t, user), parked(noWait, "--run-id=id")...).Wait()
	lab.Expect(t, retry, 0, "waiting for another caller")
	release()
	lab.Eventually(t, "the late submission", func() bool { return len(c.applications(t, user)) == 2 })
	if live := (chaotic{c}).Live(t, user); !slices.Equal(live, []string{idPattern.FindString(retry.Stderr)}) {
		t.Errorf("these can start: %v", live)
	}
}

// testForgottenOnJVMRoute leaves what a job does that ends after its caller has died, and is then forgotten.
func (c *cluster) testForgottenOnJVMRoute(t *testing.T, user string) {
	dead, _ := c.heldSubmission(t, user, viaJVM)
	dead.Kill()
	staged, err := c.files.Glob(t.Context(), c.path("/user/"+user+"/.firesteel-runs/*/1/staging/"+user+"/.sparkStaging/*"))
	lab.Must(t, err)
	_, err = c.files.RemoveAll(t.Context(), staged[0].Path)
	lab.Must(t, err)
	// A NameNode that fails just then is no sign that the job never ran.
	blind := c.start(t, c.withJava(t, user), parked(noWait, "--run-id=id", c.stagingThrough(t, func(method string, request []byte) relayAction {
		if method == "getListing" && bytes.Contains(request, []byte(".sparkStaging")) {
			return loseRequest
		}
		return deliver
	}))...)
	lab.Expect(t, blind.Wait(), 1, ".sparkStaging")
	lab.Expect(t, c.start(t, c.withJava(t, user), parked(noWait, "--run-id=id")...).Wait(), 1, "outcome unknown", "it may have succeeded")
	c.expectStates(t, user)
}

func (c *cluster) testReleasedClaim(t *testing.T, user string) {
	vars := c.withJava(t, user)
	lab.Expect(t, c.start(t, vars, append(parked("--run-id=id", viaJVM, "--driver-memory=900g"), "typo")...).Wait(), 1, "above the max threshold")
	corrected := c.start(t, vars, parked(noWait, "--run-id=id")...).Wait()
	if lab.Expect(t, corrected, 0); strings.Contains(corrected.Stderr, "waiting for another caller") {
		t.Error(corrected.Stderr)
	}
	lab.Expect(t, c.start(t, vars, parked(noWait, "--run-id=id", viaJVM)...).Wait(), 0, idPattern.FindString(corrected.Stderr), "no other driver")
	vars["SPARK_HOME"] = vendorHome(t)
	lab.Expect(t, c.start(t, vars, parked(noWait, "--run-id=id")...).Wait(), 0, "no profile", "no other driver")
	lab.Expect(t, c.start(t, vars, append(parked(noWait, "--run-id=id"), "other")...).Wait(), 1, "belongs to")
	c.expectStates(t, user, "ACCEPTED")
}

// testSignalOnJVMRoute stops a caller whose client has submitted, and has not yet heard how that went.
func (c *cluster) testSignalOnJVMRoute(t *testing.T, user string) {
	var held atomic.Bool
	caller := c.start(t, c.withJava(t, user), parked(viaJVM, "--wait", "--kill-on-signal", "--json", c.through(t, func(method string, _ []byte) relayAction {
		if method == "getApplicationReport" && !held.Swap(true) {
			return swallow
		}
		return deliver
	}))...)
	lab.Eventually(t, "the submission", held.Load)
	lab.Must(t, caller.Cmd.Process.Signal(syscall.SIGTERM))
	lab.Expect(t, caller.Wait(), 143, `"id":"`+c.applications(t, user)[0].ID)
	c.expectStates(t, user, "KILLED")
}
