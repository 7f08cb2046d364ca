package kubernetes

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
)

// An interceptor stands between a job and the API server. It may call server.
type interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

// through sends the job's requests by way of an interceptor. The function that
// it returns waits for those in flight, and closes the way.
func (j *job) through(intercept interceptor) (drain func()) {
	j.t.Helper()
	target, err := url.Parse(j.URL)
	if err != nil {
		j.t.Fatal(err)
	}
	identity, err := tls.LoadX509KeyPair(j.Certificate())
	if err != nil {
		j.t.Fatal(err)
	}
	quiet := log.New(io.Discard, "", 0)
	relay := httputil.NewSingleHostReverseProxy(target)
	relay.Transport, relay.FlushInterval, relay.ErrorLog = j.Client.Transport, -1, quiet
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, relay) }))
	proxy.EnableHTTP2, proxy.TLS, proxy.Config.ErrorLog = true, &tls.Config{Certificates: []tls.Certificate{identity}}, quiet
	proxy.StartTLS()
	j.t.Cleanup(proxy.Close)
	j.t.Cleanup(proxy.CloseClientConnections) // Close would wait for a watch that a failed test left open.
	j.master = "k8s://" + proxy.URL
	return proxy.Close
}

// callOf names a request by its verb and resource, such as "PATCH services".
func callOf(r *http.Request) string {
	if r.URL.Query().Has("watch") {
		return "WATCH pods"
	}
	_, rest, _ := strings.Cut(r.URL.Path, "/namespaces/")
	if parts := strings.Split(rest, "/"); len(parts) > 1 {
		return r.Method + " " + parts[1]
	}
	return r.Method + " " + path.Base(r.URL.Path)
}

// hangUp ends a request without an answer.
func hangUp() { panic(http.ErrAbortHandler) }

// unheard lets the server act on a request whose answer the client will not get.
func unheard(r *http.Request, server http.Handler) { server.ServeHTTP(httptest.NewRecorder(), r) }
