package kubernetes

import (
	"math/rand/v2"
	"net/http"
	"strings"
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
	uid, settings, owned := j.pod().UID, 0, 0
	for _, o := range j.stored() {
		if at(o, "data")["spark.properties"] != nil {
			settings++
		}
		if owners := j.owners(o); len(owners) == 1 && owners[0].UID == uid {
			owned++
		}
	}
	same(j.t, []string{runPod}, j.Pods(j.t, j.namespace))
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
	expect(t, j.submit("--wait"), 0, "exit code: 0")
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
