package kubernetes

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// The name of the pod is a stored format. It holds the start of the id's SHA-256.
const runID, runPod = "dag/task 2025-01-02T03:04:05+00:00 é", "run-c9f0c213f970872679ba4cd018bdf83e-driver"

func (j *job) withRunID() *job { return j.set("spark.firesteel.runId=" + runID) }

// expectDrivers checks how many pods were ever able to start: no garbage
// collector runs, so each has left its settings. The last must be whole.
func (j *job) expectDrivers(count, dependents int) {
	j.t.Helper()
	if pods := j.Pods(j.t, j.namespace); !slices.Equal(pods, []string{runPod}) {
		j.t.Fatalf("the pods are %v", pods)
	}
	uid, settings, owned := j.pod().UID, 0, 0
	for _, o := range j.stored() {
		if at(o, "data")["spark.properties"] != nil {
			settings++
		}
		if owners := j.owners(o); len(owners) == 1 && owners[0].UID == uid {
			owned++
		}
	}
	if settings != count || owned != dependents || len(j.lacking()) > 0 {
		j.t.Errorf("%d drivers, want %d; the pod owns %d objects, want %d, and lacks %v", settings, count, owned, dependents, j.lacking())
	}
}

// plainDependents is how many objects go with the pod of a plain job.
func (s *site) plainDependents(t *testing.T) int {
	j := s.newJob(t, lab.Newest())
	expect(t, j.submit(), 0)
	return len(j.stored()) - 1
}

func (s *site) runID(t *testing.T) {
	dependents := s.plainDependents(t)
	j := s.newJob(t, lab.Newest()).withRunID().withUploads()
	j.app = []string{"job.py"}
	lines := []string{"pod name: " + runPod + "\n", "submission ID " + j.namespace + ":" + runPod + " into Kubernetes"}
	expect(t, j.submit(), 0, lines...)
	pod := j.pod()
	same(t, []string{runPod[4:36], runID}, []string{pod.Labels["firesteel/run-id"], pod.Annotations["firesteel/run-id"]})
	same(t, 32, len(pod.Annotations["firesteel/job-digest"]))

	// A retry may differ in its settings, but not in its arguments.
	expect(t, j.submit("--name", "second try"), 0, lines...)
	s.Bind(t, j.namespace, runPod)
	s.StartPod(t, j.namespace, runPod)
	waiter := j.start("--wait")
	waiter.Await("phase: Running")
	j.app = []string{"job.py", "other"}
	expect(t, j.submit(), 1, "the run id is taken by")
	j.app = j.app[:1]
	j.expectDrivers(1, dependents)
	same(t, 1, len(j.uploaded()))

	// A killed driver may run on for its grace period, so its successor waits.
	expect(t, j.operate("--kill", j.namespace+":"+runPod), 0)
	expect(t, j.submit("--timeout", "1s"), 124)
	j.expectDrivers(1, dependents)
	retry := j.start()
	s.Do(t, http.MethodDelete, lab.PodPath(j.namespace, runPod)+"?gracePeriodSeconds=0", nil, nil)
	expect(t, waiter.Wait(), 1, "ended as Deleted")
	expect(t, retry.Wait(), 0, lines...)
	j.expectDrivers(2, dependents)

	s.EndPod(t, j.namespace, runPod, 0)
	expect(t, j.submit(), 0, lines...)
	expect(t, j.submit("--wait"), 0, "nothing ran: "+j.namespace+":"+runPod, "exit code: 0")
	expect(t, j.set("~submission.waitAppCompletion=true").submit(), 0, "pod name: "+runPod+"\n", "Container final statuses:", "exit code: 0")
	j.expectDrivers(2, dependents)
	expect(t, j.set("~driver.pod.name=mine").submit("--dry-run"), 1, "cannot be combined")
}

// runIDRaces has 32 callers race, and race again after the driver has failed.
func (s *site) runIDRaces(t *testing.T) {
	dependents := s.plainDependents(t)
	j := s.newJob(t, lab.Newest()).withRunID()
	for round := 1; round <= 2; round++ {
		var callers []*lab.Process
		for range 32 {
			callers = append(callers, j.start("--json"))
		}
		for _, caller := range callers {
			result := caller.Wait()
			expect(t, result, 0, "pod name: "+runPod)
			same(t, j.namespace+":"+runPod, lab.JSONLines(t, result.Stdout)[0].ID)
		}
		j.expectDrivers(round, dependents)
		s.EndPod(t, j.namespace, runPod, 1)
	}
}

// runIDSlowMaker holds the first caller's last request until a second has replaced its job.
func (s *site) runIDSlowMaker(t *testing.T) {
	dependents := s.plainDependents(t)
	j := s.newJob(t, lab.Newest()).withRunID().set("~submission.requestTimeout=600000")
	held, replaced := make(chan struct{}), make(chan struct{})
	j.through(failing("POST configmaps", 1, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		close(held)
		<-replaced
		server.ServeHTTP(w, r)
	}))
	slow := j.start("--wait")
	<-held
	first := j.pod().UID
	result := j.submit()
	close(replaced)
	if expect(t, result, 0); j.pod().UID == first {
		t.Error("the half-made job was not replaced")
	}
	slow.Await("no other driver is submitted")
	j.expectDrivers(1, dependents)
	s.EndPod(t, j.namespace, runPod, 9)
	expect(t, slow.Wait(), 9)
}

// runIDAfterSIGKILL spreads the kills over the time that a submission takes here and now.
func (s *site) runIDAfterSIGKILL(t *testing.T) {
	dependents, random := s.plainDependents(t), rand.New(rand.NewPCG(3, 4))
	var span time.Duration
	var verdicts []func()
	found := map[string]int{}
	for i := range 200 {
		if i%20 == 0 {
			j := s.newJob(t, lab.Newest()).withRunID()
			start := time.Now()
			expect(t, j.submit(), 0)
			span = time.Since(start)
		}
		j := s.newJob(t, lab.Newest()).withRunID()
		first := j.start()
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		first.Kill()
		// The retries overlap, since one that finds a half-made job waits for its maker.
		retry := j.start()
		verdicts = append(verdicts, func() {
			result := retry.Wait()
			expect(t, result, 0, "pod name: "+runPod)
			j.expectDrivers(1, dependents)
			switch {
			case strings.Contains(result.Stderr, "no other driver"):
				found["whole"]++
			case len(j.stored()) > dependents+1:
				found["half-made"]++
			default:
				found["nothing"]++
			}
		})
	}
	for _, verdict := range verdicts {
		verdict()
	}
	if t.Log(found); len(found) < 3 {
		t.Errorf("the kills missed a part of the submission: %v", found)
	}
}

// runIDSeenJobStays stores the first caller's settings and keeps the reply from
// it, while a second caller attaches. The first is then stopped, or runs out of tries.
func (s *site) runIDSeenJobStays(t *testing.T) {
	dependents := s.plainDependents(t)
	for _, signalled := range []bool{true, false} {
		j := s.newJob(t, lab.Newest()).withRunID()
		stored, attached := make(chan struct{}), make(chan struct{})
		isStored := sync.OnceFunc(func() { close(stored) })
		j.through(failing("POST configmaps", always, func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
			unheard(r, server)
			isStored()
			if <-attached; signalled {
				<-r.Context().Done()
			}
			hangUp()
		}))
		first := j.set("~submission.requestTimeout=600000").start("--wait")
		<-stored
		result := j.submit()
		close(attached)
		expect(t, result, 0, "no other driver")
		if signalled {
			lab.Must(t, first.Cmd.Process.Signal(syscall.SIGTERM))
			expect(t, first.Wait(), 143)
		} else {
			first.Await(" is Pending after ")
		}
		j.expectDrivers(1, dependents)
	}
}

// runIDLatePod answers a retry's first request for the pod with 504, and lets it
// land just after the failed pod has been deleted.
func (s *site) runIDLatePod(t *testing.T) {
	dependents := s.plainDependents(t)
	j := s.newJob(t, lab.Newest()).withRunID()
	expect(t, j.submit(), 0)
	s.EndPod(t, j.namespace, runPod, 1)
	var late backlog
	j.through(both(failing("POST pods", 1, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		late.hold(r, server)
		http.Error(w, "Gateway Timeout", http.StatusGatewayTimeout)
	}), failing("DELETE pods", 1, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		unheard(r, server)
		late.deliver()
		_, _ = w.Write([]byte("{}"))
	})))
	expect(t, j.submit(), 0)
	j.expectDrivers(2, dependents)
}

func (s *site) runIDKeepsLog(t *testing.T) {
	j := s.newJob(t, lab.Newest()).withRunID().set("spark.db.password=hunter-2-x9")
	expect(t, j.submit(), 0)
	s.Bind(t, j.namespace, runPod)
	s.Log(j.namespace, runPod, "spark-kubernetes-driver", "with hunter-2-x9, why it failed")
	s.EndPod(t, j.namespace, runPod, 1)
	failed, unwritable := j.pod().UID, lab.WriteFile(t, j.vars["HOME"]+"/file", "")

	j.vars["XDG_STATE_HOME"], j.vars["TMPDIR"] = unwritable, unwritable
	expect(t, j.submit(), 1, "cannot keep the log")
	same(t, failed, j.pod().UID)

	delete(j.vars, "XDG_STATE_HOME")
	var status, refusals atomic.Int64
	j.through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/log") && refusals.Add(-1) >= 0 {
			w.WriteHeader(int(status.Load()))
		} else {
			server.ServeHTTP(w, r)
		}
	})
	for code, advice := range map[int64]string{
		http.StatusForbidden: "get on pods/log", http.StatusTooManyRequests: "try again", http.StatusInternalServerError: "try again",
	} {
		status.Store(code)
		refusals.Store(1000)
		expect(t, j.submit(), 1, "cannot keep the log", advice)
		same(t, failed, j.pod().UID)
	}

	// The kubelet is away for three seconds.
	status.Store(http.StatusInternalServerError)
	refusals.Store(5)
	result := j.submit()
	expect(t, result, 0, "its log is kept in "+j.vars["HOME"])
	path := regexp.MustCompile(`is kept in (.*)`).FindStringSubmatch(result.Stderr)[1]
	info, err := os.Stat(path)
	lab.Must(t, err)
	if log := lab.ReadFile(t, path); !strings.HasSuffix(log, " why it failed\n") || strings.Contains(log, "hunter") || info.Mode() != 0o600 || j.pod().UID == failed {
		t.Errorf("%s has the mode %v and the text %q", path, info.Mode(), log)
	}

	// The API server answers so when the pod's node has been removed.
	s.Bind(t, j.namespace, runPod)
	s.EndPod(t, j.namespace, runPod, 1)
	status.Store(http.StatusNotFound)
	refusals.Store(1000)
	expect(t, j.submit(), 0, "no longer has its log")
}

// runIDOldClaim starts from the pod and the settings that the release ddab009 sent for this command line.
func (s *site) runIDOldClaim(t *testing.T) {
	j := s.newJob(t, lab.Newest()).withRunID()
	j.app = append(j.app, "2025-01-02")
	var sent map[string]object
	lab.Must(t, json.Unmarshal([]byte(lab.ReadFile(t, "testdata/claim-ddab009.json")), &sent))
	for _, resource := range []string{"pods", "configmaps"} {
		at(sent[resource], "metadata")["namespace"] = j.namespace
		s.Do(t, http.MethodPost, "/api/v1/namespaces/"+j.namespace+"/"+resource, sent[resource], nil)
	}
	old := j.pod().UID
	expect(t, j.submit(), 0, "no other driver")
	j.app[1] = "another day"
	expect(t, j.submit(), 1, "the run id is taken by")
	same(t, old, j.pod().UID)
	j.app[1] = "2025-01-02"
	s.EndPod(t, j.namespace, runPod, 1)
	if expect(t, j.submit(), 0); j.pod().UID == old {
		t.Error("a failed job was not replaced")
	}
}

// runIDOnJVMRoute passes one id between the routes. In the second round a native
// caller takes the name while stock's client is about to.
func (s *site) runIDOnJVMRoute(t *testing.T) {
	dependents := s.plainDependents(t)
	j := s.newJob(t, lab.Newest()).withRunID()
	viaJVM := func() *lab.Process { return lab.Start(t, j.withJava(j.submitArgs("--route=jvm", "--json"))) }
	first := viaJVM().Wait()
	expect(t, first, 0, "pod name: "+runPod)
	same(t, false, strings.Contains(first.Stdout, `"reused"`))
	lab.Expect(t, j.submit("--json"), 0, "no other driver", `"reused":true`, lastLine(t, first).AppID)
	j.expectDrivers(1, dependents)

	s.EndPod(t, j.namespace, runPod, 1)
	held, taken := make(chan struct{}), make(chan struct{})
	j.through(failing("POST pods", 1, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		close(held)
		<-taken
		server.ServeHTTP(w, r)
	}))
	loser := viaJVM()
	<-held
	winner := j.submit("--json")
	close(taken)
	expect(t, winner, 0)
	lab.Expect(t, loser.Wait(), 0, "no other driver", `"reused":true`, lastLine(t, winner).AppID)
	j.expectDrivers(2, dependents)

	s.EndPod(t, j.namespace, runPod, 0)
	lab.Expect(t, viaJVM().Wait(), 0, "nothing ran", `"reused":true`)
	j.expectDrivers(2, dependents)
}
