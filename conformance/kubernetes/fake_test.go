package kubernetes

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A fakeServer stands in for an API server in the tests that need no Java. It
// stores what it is sent, and ends its pods when a test says so.
type fakeServer struct {
	t    *testing.T
	url  string
	vars env.Vars
	// ended is closed to end the pods, with exitCode.
	ended    chan struct{}
	exitCode int
	// opened counts all connections, and open those that are not closed yet.
	opened, open, watches atomic.Int64

	mu      sync.Mutex
	objects map[string]object
	calls   []string
}

func newFakeServer(t *testing.T, intercept interceptor) *fakeServer {
	f := &fakeServer{t: t, vars: lab.Vars(t, ""), ended: make(chan struct{}), objects: map[string]object{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, f) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 1000}
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			f.opened.Add(1)
			f.open.Add(1)
		case http.StateClosed:
			f.open.Add(-1)
		}
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	t.Cleanup(server.CloseClientConnections) // Close would wait for a watch that a failed test left open.
	f.url = server.URL
	delete(f.vars, "SPARK_HOME")
	f.vars["KUBERNETES_AUTH_TRYSERVICEACCOUNT"], f.vars["KUBERNETES_REQUEST_RETRY_BACKOFFINTERVAL"] = "false", "1"
	f.vars["KUBERNETES_CERTS_CA_FILE"] = f.file("ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return f
}

func passThrough(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

func (f *fakeServer) file(name, content string) string {
	return lab.WriteFile(f.t, filepath.Join(f.vars["HOME"], name), content)
}

func (f *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("watch") {
		f.watch(w, r)
		return
	}
	var sent object
	_ = json.NewDecoder(r.Body).Decode(&sent)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, callOf(r))
	key := path.Join(strings.Fields(callOf(r))[1], path.Base(r.URL.Path))
	if r.Method == http.MethodPost {
		key = path.Join(path.Base(r.URL.Path), at(sent, "metadata")["name"].(string))
	}
	switch stored := f.objects[key]; {
	case r.Method == http.MethodPost && stored != nil:
		answer(http.StatusConflict, "AlreadyExists")(w, r, nil)
	case r.Method == http.MethodPost:
		maps.Copy(at(sent, "metadata"), object{"uid": uuid.NewString(), "resourceVersion": "1"})
		sent["status"], f.objects[key] = object{"phase": "Pending"}, sent
		_ = json.NewEncoder(w).Encode(sent)
	case stored == nil:
		answer(http.StatusNotFound, "NotFound")(w, r, nil)
	case r.Method == http.MethodDelete:
		delete(f.objects, key)
	default:
		_ = json.NewEncoder(w).Encode(stored)
	}
}

func (f *fakeServer) watch(w http.ResponseWriter, r *http.Request) {
	f.watches.Add(1)
	_ = http.NewResponseController(w).Flush()
	select {
	case <-r.Context().Done():
		return
	case <-f.ended:
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	pod := f.objects["pods/"+strings.TrimPrefix(r.FormValue("fieldSelector"), "metadata.name=")]
	state := json.RawMessage(lab.TerminatedState(f.exitCode, "Completed"))
	pod["status"] = object{"phase": map[bool]string{true: "Succeeded", false: "Failed"}[f.exitCode == 0],
		"containerStatuses": []object{{"name": "spark-kubernetes-driver", "state": state}}}
	at(pod, "metadata")["resourceVersion"] = "2"
	_ = json.NewEncoder(w).Encode(object{"type": "MODIFIED", "object": pod})
}

// seen returns the requests so far, and the names of the pods.
func (f *fakeServer) seen() (calls, pods []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range f.objects {
		if name, ok := strings.CutPrefix(key, "pods/"); ok {
			pods = append(pods, name)
		}
	}
	return slices.Clone(f.calls), pods
}

// args takes flags, and settings in which ~ stands for "spark.kubernetes.".
func (f *fakeServer) args(words ...string) []string {
	args := []string{"--master", "k8s://" + f.url, "--deploy-mode", "cluster", "--class", "Main", "--conf", "spark.firesteel.sparkVersion=4.1.0"}
	for _, word := range append([]string{"~container.image=spark", "~submission.waitAppCompletion=false"}, words...) {
		if rest, ok := strings.CutPrefix(word, "~"); ok {
			args = append(args, "--conf", "spark.kubernetes."+rest)
		} else {
			args = append(args, word)
		}
	}
	return append(args, "local:///app.jar")
}

func (f *fakeServer) submit(words ...string) lab.Result {
	return lab.Run(f.t, lab.Command(f.vars, filepath.Join(lab.Bin(f.t), "spark-submit"), f.args(words...)...))
}

func (f *fakeServer) request(words ...string) firesteel.Request {
	return firesteel.Request{Args: f.args(words...), Env: f.vars.List(), Dir: f.vars["HOME"]}
}
