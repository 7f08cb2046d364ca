package maven

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

func TestDeniedMeansAbsent(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		f := newFixture(t)
		f.POM("g:all:1", pomPackaging, lab.Dependencies("g:a:1"))
		f.misbehave(lab.AnswerAbsent(f.Dir, status))
		f.request.Packages = "g:all:1"
		f.wantJars(both...)
		// Now the POM is in the cache, and its repository is not known.
		f.request.Packages = "g:all:1,g:b:1"
		f.wantJars("g_b-1.jar", "g_a-1.jar")
	}
}

func TestFirewallIsPassedOver(t *testing.T) {
	for name, firewall := range map[string]func(net.Conn){
		"reset": func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 1))
			_ = conn.(*net.TCPConn).SetLinger(0)
		},
		"silence": func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
	} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); name == "silence" && testing.Short() {
				t.Skip("it waits for the handshake to time out")
			}
			f := newFixture(t)
			var hellos atomic.Int64
			f.host.Vars[defaultRepositoryVariable] = "https://" + lab.Serve(t, func(conn net.Conn) { hellos.Add(1); firewall(conn) })
			f.request.Repositories = f.server.URL
			if f.wantJars(both...); hellos.Load() > 2 {
				t.Errorf("%d connections, where the first POM and its checksum take 2", hellos.Load())
			}
		})
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	open := sync.OnceValue(func() time.Time { return time.Now().Add(3 * time.Second) })
	var refused atomic.Int64
	f.misbehave(func(w http.ResponseWriter, _ *http.Request) bool {
		if time.Now().After(open()) {
			return false
		}
		refused.Add(1)
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	if f.wantJars(both...); refused.Load() > 2 {
		t.Errorf("%d requests came too early", refused.Load())
	}
}

func TestFailingChecksums(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.answer(".sha1", http.StatusInternalServerError)
	f.wantJars(both...)
	f.wantSoundCache()
}

// Without the context each of these waits would take a minute or more.
func TestContextEndsEveryWait(t *testing.T) {
	silent := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for name, c := range map[string]struct {
		suffix string
		answer http.HandlerFunc
	}{
		"a POM": {"0-1.pom", silent}, "a checksum": {".pom.sha1", silent}, "more jars than slots": {".jar", silent},
		"a listing": {".xml", silent}, "an optional jar": {"all-1.jar", silent},
		"a body": {".jar", func(w http.ResponseWriter, r *http.Request) { w.(http.Flusher).Flush(); silent(w, r) }},
		"a pause": {".pom", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "80")
			w.WriteHeader(http.StatusServiceUnavailable)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			libraries := []string{"g:b:+"}
			for i := range parallelTransfers + 2 {
				libraries = append(libraries, fmt.Sprintf("g:lib%d:1", i))
				f.Add(libraries[i+1])
			}
			f.POM("g:all:1", pomPackaging, lab.Dependencies(libraries...))
			f.request.Packages = "g:all:1"
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			deadline := errors.New("the deadline")
			f.misbehave(func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.HasSuffix(r.URL.Path, c.suffix) {
					return false
				}
				time.AfterFunc(200*time.Millisecond, func() { cancel(deadline) })
				c.answer(w, r)
				return true
			})
			start := time.Now()
			_, err := Resolve(ctx, f.host, f.request, sparklog.New(io.Discard, false))
			if !errors.Is(err, deadline) || time.Since(start) > time.Minute {
				t.Errorf("after %v: %v", time.Since(start), err)
			}
			if _, err := os.Stat(f.host.Abs("ivy/cache/.firesteel/answers-1")); err == nil {
				t.Error("a result was saved")
			}
		})
	}
}

func TestTrustStore(t *testing.T) {
	f := newFixture(t)
	server, certificate := lab.ServeRepositoryTLS(t, f.Dir, nil)
	f.host.Vars[defaultRepositoryVariable] = server.URL
	f.wantHandOver("certificate")
	f.request.Properties["javax.net.ssl.trustStore"] = lab.TrustStore(t, "PKCS12", "changeit", certificate)
	f.request.Properties["javax.net.ssl.trustStorePassword"] = "changeit"
	f.wantJars(both...)
}
