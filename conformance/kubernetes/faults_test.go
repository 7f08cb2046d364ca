package kubernetes

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// calls returns each request of a job withEveryKind, and how many dependents it has.
func (s *site) calls(t *testing.T) (calls []string, dependents int) {
	var mu sync.Mutex
	j := s.newJob(t, lab.Newest()).withEveryKind()
	j.through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		calls = append(calls, callOf(r))
		mu.Unlock()
		server.ServeHTTP(w, r)
	})
	expect(t, j.submit(), 0)
	dependents = len(j.stored()) - 1
	if dependents < 4 || len(calls) != 2*dependents+1 {
		t.Fatalf("%d dependents took the calls %v", dependents, calls)
	}
	return calls, dependents
}

func answer(code int, reason string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(code)
		_, _ = w.Write([]byte(`{"kind":"Status","message":"injected","reason":"` + reason + `"}`))
	}
}

func loseReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	unheard(r, server)
	hangUp()
}

// failing applies a fault to the first requests that are the given call.
func failing(call string, times int64, fault interceptor) interceptor {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if callOf(r) == call && seen.Add(1) <= times {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

const always = 1 << 30

func (s *site) faultAtEachCall(t *testing.T) {
	faults := []struct {
		name  string
		times int64
		fault interceptor
		// whole is true if the submission must get through.
		whole bool
	}{
		{"refused", always, answer(http.StatusForbidden, "Forbidden"), false},
		{"throttled-once", 1, answer(http.StatusTooManyRequests, "TooManyRequests"), true},
		{"broken", always, answer(http.StatusInternalServerError, "InternalError"), false},
		{"request-lost-once", 1, func(http.ResponseWriter, *http.Request, http.Handler) { hangUp() }, true},
		{"reply-lost-once", 1, loseReply, true},
		{"replies-lost", always, loseReply, false},
		{"gateway-timeout-once", 1, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			unheard(r, server)
			http.Error(w, "<html>Gateway Timeout</html>", http.StatusGatewayTimeout)
		}, true},
	}
	calls, dependents := s.calls(t)
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			// The submissions overlap, since most of their time is the pause between tries.
			jobs, processes := map[string]*job{}, map[string]*lab.Process{}
			for _, call := range calls {
				jobs[call] = s.newJob(t, lab.Newest()).withEveryKind()
				jobs[call].through(failing(call, f.times, f.fault))
				processes[call] = jobs[call].start()
			}
			for call, j := range jobs {
				result := processes[call].Wait()
				t.Log(call, result.Stderr)
				// A pod whose replies are lost is found by looking it up.
				if f.whole || f.name == "replies-lost" && call == "POST pods" {
					expect(t, result, 0, "Deployed Spark application")
					j.expectWhole(dependents)
				} else {
					expect(t, result, 1, "Failure executing: "+strings.Fields(call)[0])
					j.expectNothing()
				}
			}
		})
	}
}

// signalAtEachCall stops the process while a call is under way, and then lets
// that call reach the server or not.
func (s *site) signalAtEachCall(t *testing.T) {
	calls, _ := s.calls(t)
	for _, call := range calls {
		for _, c := range []struct {
			name    string
			signal  syscall.Signal
			arrives bool
		}{{"SIGKILL-before", syscall.SIGKILL, false}, {"SIGKILL-after", syscall.SIGKILL, true}, {"SIGTERM", syscall.SIGTERM, true}} {
			t.Run(call+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				j := s.newJob(t, lab.Newest()).withEveryKind()
				reached, ended := make(chan struct{}), make(chan struct{})
				drain := j.through(failing(call, 1, func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
					if c.arrives {
						unheard(r, server)
					}
					close(reached)
					<-ended
				}))
				process := j.start()
				<-reached
				_ = process.Cmd.Process.Signal(c.signal)
				result := process.Wait()
				close(ended)
				drain()
				expect(t, result, 128+int(c.signal))
				j.expectSafeAfterSignal(c.signal)
			})
		}
	}
}

func (j *job) expectSafeAfterSignal(signal syscall.Signal) {
	j.t.Helper()
	if signal == syscall.SIGTERM {
		j.expectNothing()
	} else if len(j.Pods(j.t, j.namespace)) > 0 && (len(j.lacking()) > 0 || len(j.uploaded()) != 1) {
		j.t.Errorf("the pod lacks %v, and has the uploads %v", j.lacking(), j.uploaded())
	}
}

// outcomeUnknown takes the server away at the moment it has stored the pod.
func (s *site) outcomeUnknown(t *testing.T) {
	j := s.newJob(t, lab.Newest()).withEveryKind().set("~driver.pod.name=maybe")
	var down atomic.Bool
	j.through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch {
		case down.Load():
			hangUp()
		case callOf(r) == "POST pods":
			down.Store(true)
			loseReply(w, r, server)
		}
		server.ServeHTTP(w, r)
	})
	expect(t, j.submit(), 1, "outcome unknown", "--status "+j.namespace+":maybe")
	if missing := j.lacking(); len(missing) > 0 {
		t.Errorf("the pod lacks %v", missing)
	}
}

// sparesOthers fails in a namespace where its pod's and its claim's names are in use.
func (s *site) sparesOthers(t *testing.T) {
	for name, intercept := range map[string]interceptor{
		"plain":            failing("", 0, nil),
		"pod-reply-lost":   failing("POST pods", 1, loseReply),
		"claim-reply-lost": failing("POST persistentvolumeclaims", 1, loseReply),
	} {
		t.Run(name, func(t *testing.T) {
			j := s.newJob(t, lab.Newest()).set("~driver.pod.name=taken")
			expect(t, j.submit(), 0)
			j.withExistingClaim().through(intercept)
			before := j.stored()
			expect(t, j.submit(), 1, "code=409")
			same(t, before, j.stored())
		})
	}
}

// quotaConflict is a 409 that the Spark operator must not take for a driver that exists.
func (s *site) quotaConflict(t *testing.T) {
	j := s.newJob(t, lab.Newest())
	j.through(failing("POST pods", always, answer(http.StatusConflict, "Conflict")))
	result := j.submit()
	if expect(t, result, 1, "injected"); strings.Contains(result.Stderr, "code=409") {
		t.Error(result.Stderr)
	}
	j.expectNothing()
}

func (s *site) silentServer(t *testing.T) {
	j := s.newJob(t, lab.Newest()).set("~submission.requestTimeout=200")
	j.through(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	expect(t, j.submit(), 1, "no answer within 200ms")
}

// garbageCollection runs the real collector. It takes a deleted driver's
// objects, and those of a failed submission that had no right to delete them.
func (s *site) garbageCollection(t *testing.T) {
	s.CollectGarbage(t)
	killed := s.newJob(t, lab.Newest()).withEveryKind()
	expect(t, killed.submit(), 0)
	expect(t, killed.operate("--kill", killed.namespace+":*"), 0)

	failed := s.newJob(t, lab.Newest()).withEveryKind().asUser([]string{"get"}, []string{"create", "patch"})
	result := failed.submit()
	if expect(t, result, 1, `cannot create resource "pods"`); strings.Contains(result.Stderr, "left behind") {
		t.Error(result.Stderr)
	}
	lab.Eventually(t, "the objects to be collected", func() bool { return len(killed.stored())+len(failed.stored()) == 0 })
}
