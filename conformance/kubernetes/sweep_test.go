package kubernetes

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A sweep tries one job, with every kind of object, under many faults.
type sweep struct {
	*site
	// calls are the requests of a submission that goes well.
	calls      []string
	dependents int
}

func (s sweep) newJob(t *testing.T) *job {
	j := s.site.newJob(t, lab.Newest()).withEveryKind()
	if j.version >= "4.2" {
		j.withVolcano()
	}
	return j
}

func (s *site) newSweep(t *testing.T) sweep {
	var mu sync.Mutex
	sweep := sweep{site: s}
	j := sweep.newJob(t)
	j.through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		sweep.calls = append(sweep.calls, callOf(r))
		mu.Unlock()
		server.ServeHTTP(w, r)
	})
	expect(t, j.submit(), 0)
	sweep.dependents = len(j.stored()) - 1
	// One request for each object, and one to give the PodGroup its owner.
	calls := slices.DeleteFunc(slices.Clone(sweep.calls), func(call string) bool { return strings.HasSuffix(call, " podgroups") })
	if sweep.dependents < 4 || len(sweep.calls) > sweep.dependents+2 || calls[0] != "POST pods" {
		t.Fatalf("%d dependents took the calls %v", sweep.dependents, sweep.calls)
	}
	return sweep
}

// The only ends that a submission may have.
const whole, nothing, unknown = "a whole job", "no job", "outcome unknown"

// judge fails the test unless what is stored fits what the user was told.
func (s sweep) judge(j *job, result lab.Result) string {
	j.t.Helper()
	pods := j.Pods(j.t, j.namespace)
	if len(pods) > 1 || len(pods) == 1 && !strings.Contains(result.Stderr, pods[0]) {
		j.t.Fatalf("the pods %v were not named, or are too many:\n%s", pods, result.Stderr)
	}
	warned := strings.Contains(result.Stderr, "warning: PodGroup")
	switch {
	case strings.Contains(result.Stderr, "outcome unknown: "+j.namespace+":"):
		if result.Exit == 0 || len(j.uploaded()) != 1 {
			j.t.Errorf("exit status %d, with the uploads %v", result.Exit, j.uploaded())
		}
		return unknown
	case len(pods) == 1 && result.Exit != 1:
		j.expectWhole(s.dependents, warned)
		return whole
	case result.Exit == 0:
		j.t.Fatalf("success with no pod:\n%s", result.Stderr)
	}
	// A PodGroup that arrives after it was deleted is warned of, and holds no pod.
	for name := range j.stored() {
		if group, ok := strings.CutPrefix(name, "podgroups/"); ok && warned {
			j.Do(j.t, http.MethodDelete, "/apis/scheduling.volcano.sh/v1beta1/namespaces/"+j.namespace+"/podgroups/"+group, nil, nil)
		}
	}
	j.expectNothing()
	return nothing
}

// A backlog holds requests, and delivers them when their sender has gone.
type backlog struct {
	mu      sync.Mutex
	pending []func()
}

func (b *backlog) hold(r *http.Request, server http.Handler) {
	body, _ := io.ReadAll(r.Body)
	late := r.Clone(context.Background())
	late.Body = io.NopCloser(bytes.NewReader(body))
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending = append(b.pending, func() { unheard(late, server) })
}

func (b *backlog) deliver() {
	for _, send := range b.pending {
		send()
	}
}

// faultAtEachCall applies each fault to each request of a submission, and to
// those with which it recovers: the look at the pod, and the pod's deletion.
func (s *site) faultAtEachCall(t *testing.T) {
	plain := func(fault interceptor) func(*backlog) interceptor { return func(*backlog) interceptor { return fault } }
	faults := map[string]func(*backlog) interceptor{
		"refused":    plain(answer(http.StatusForbidden, "Forbidden")),
		"throttled":  plain(answer(http.StatusTooManyRequests, "TooManyRequests")),
		"broken":     plain(answer(http.StatusInternalServerError, "InternalError")),
		"dropped":    plain(func(http.ResponseWriter, *http.Request, http.Handler) { hangUp() }),
		"reply-lost": plain(loseReply),
		"delayed": func(b *backlog) interceptor {
			return func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
				b.hold(r, server)
				<-r.Context().Done()
			}
		},
		"504-and-late": func(b *backlog) interceptor {
			return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				b.hold(r, server)
				http.Error(w, "<html>Gateway Timeout</html>", http.StatusGatewayTimeout)
			}
		},
	}
	sweep := s.newSweep(t)
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			// The submissions overlap, since most of their time is waiting.
			var verdicts []func()
			for _, call := range append(sweep.calls, "GET pods", "DELETE pods") {
				for _, times := range []int64{1, always} {
					verdicts = append(verdicts, sweep.start(t, name, call, times, fault))
				}
			}
			for _, verdict := range verdicts {
				verdict()
			}
		})
	}
}

func (s sweep) start(t *testing.T, name, call string, times int64, fault func(*backlog) interceptor) (verdict func()) {
	var late backlog
	j := s.newJob(t)
	if name == "delayed" {
		j.set("~submission.requestTimeout=1500")
	}
	intercept := failing(call, times, fault(&late))
	switch call {
	case "GET pods":
		intercept = both(intercept, failing("POST pods", 1, loseReply))
	case "DELETE pods":
		intercept = both(intercept, failing("POST configmaps", always, answer(http.StatusForbidden, "Forbidden")))
	}
	drain := j.through(intercept)
	process := j.start()
	return func() {
		result := process.Wait()
		drain()
		late.deliver()
		end := s.judge(j, result)
		t.Logf("%s, lasting %v: %s", call, times == always, end)
		// A fault that passes must not cost the job, unless a busy machine adds timeouts of its own.
		if times == 1 && name != "refused" && name != "delayed" && call != "DELETE pods" && end != whole {
			t.Errorf("%s once ends in %s:\n%s", call, end, result.Stderr)
		}
		// A clear refusal must not leave doubt.
		if (name == "refused" || name == "throttled") && strings.HasPrefix(call, "POST") && end == unknown {
			t.Errorf("%s ends in %s:\n%s", call, end, result.Stderr)
		}
	}
}

// signalAtEachCall stops the process while a call is held, and lets that call
// reach the server before the signal, or after the process has gone.
func (s *site) signalAtEachCall(t *testing.T) {
	sweep := s.newSweep(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		var verdicts []func()
		for _, call := range sweep.calls {
			for _, early := range []bool{true, false} {
				j := sweep.newJob(t)
				var late backlog
				reached := make(chan struct{})
				drain := j.through(failing(call, 1, func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
					if early {
						unheard(r, server)
					} else {
						late.hold(r, server)
					}
					close(reached)
					<-r.Context().Done()
				}))
				process := j.start()
				<-reached
				_ = process.Cmd.Process.Signal(signal)
				verdicts = append(verdicts, func() {
					result := process.Wait()
					drain()
					late.deliver()
					expect(t, result, 128+int(signal))
					if signal == syscall.SIGTERM {
						t.Logf("%s, early %v: %s", call, early, sweep.judge(j, result))
					} else if pods := j.Pods(t, j.namespace); len(pods) > 0 && len(j.lacking()) == 0 && !strings.Contains(result.Stderr, pods[0]) {
						t.Errorf("%s: a driver that can start was not named", call)
					}
				})
			}
		}
		for _, verdict := range verdicts {
			verdict()
		}
	}
}

// randomSignals spreads SIGTERMs over the time that a submission takes here and now.
func (s *site) randomSignals(t *testing.T) {
	sweep, random := s.newSweep(t), rand.New(rand.NewPCG(1, 2))
	ends := map[string]int{}
	var span time.Duration
	for i := range 200 {
		if i%20 == 0 {
			j := sweep.newJob(t)
			start := time.Now()
			expect(t, j.submit(), 0)
			span = time.Since(start)
		}
		j := sweep.newJob(t)
		process := j.start()
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = process.Cmd.Process.Signal(syscall.SIGTERM)
		ends[sweep.judge(j, process.Wait())]++
	}
	if t.Log(ends); ends[whole] == 0 || ends[nothing] == 0 {
		t.Errorf("the signals missed a part of the submission: %v", ends)
	}
}
