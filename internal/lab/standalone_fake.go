package lab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A FakeMaster is the REST gateway and the web UIs of a standalone cluster, for
// tests that need no Java and for faults that a real one cannot be made to show.
type FakeMaster struct {
	// URL is the master URL.
	URL    string
	server *httptest.Server

	mu sync.Mutex
	// states has the state of each driver, and log the stdout of all.
	states   map[string]string
	initial  string
	log      string
	requests map[string]int
}

// StartFakeMaster starts a master whose drivers begin in the given state. If
// intercept is not nil it sees each request first, and returns true if it has answered.
func StartFakeMaster(t testing.TB, state string, intercept func(http.ResponseWriter, *http.Request) bool) *FakeMaster {
	m := &FakeMaster{states: map[string]string{}, initial: state, requests: map[string]int{}}
	m.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept == nil || !intercept(w, r) {
			m.ServeHTTP(w, r)
		}
	}))
	m.URL = "spark://" + m.server.Listener.Addr().String()
	m.server.Start()
	t.Cleanup(m.Stop)
	return m
}

// Stop closes the port and all connections.
func (m *FakeMaster) Stop() {
	m.server.Listener.Close()
	m.server.CloseClientConnections()
}

// Args returns a command line that submits to the master with no Spark installed.
func (m *FakeMaster) Args(flags ...string) []string {
	address, _ := url.Parse(m.URL)
	return append(append([]string{
		"--master", m.URL, "--deploy-mode", "cluster", "--class", "Main", "--conf", "spark.firesteel.sparkVersion=4.1.2",
		"--conf", "spark.master.rest.enabled=true", "--conf", "spark.master.ui.port=" + address.Port(),
	}, flags...), "app.jar")
}

// Set gives all drivers a state and a log.
func (m *FakeMaster) Set(state, log string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id := range m.states {
		m.states[id] = state
	}
	m.initial, m.log = state, log
}

// Requests counts those of a kind: create, status, kill, json or log.
func (m *FakeMaster) Requests(kind string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[kind]
}

func (m *FakeMaster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind, id, _ := strings.Cut(strings.TrimPrefix(r.URL.Path[1:], "v1/submissions/"), "/")
	if kind == "log" {
		fmt.Fprint(w, m.logPage(r))
		return
	}
	_ = json.NewEncoder(w).Encode(m.answer(kind, id))
}

func (m *FakeMaster) answer(kind, id string) map[string]any {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[kind]++
	state, known := m.states[id]
	switch kind {
	case "create":
		id = fmt.Sprintf("driver-20260101000000-%04d", len(m.states))
		m.states[id] = m.initial
		return map[string]any{"action": "CreateSubmissionResponse", "success": true, "submissionId": id}
	case "kill":
		if state == "SUBMITTED" || state == "RUNNING" {
			m.states[id] = "KILLED"
		}
		return map[string]any{"action": "KillSubmissionResponse", "success": known, "submissionId": id, "message": "Driver " + id + " was " + cmp.Or(state, "not found")}
	case "status":
		reply := map[string]any{"action": "SubmissionStatusResponse", "success": known, "submissionId": id, "driverState": state}
		if state != "SUBMITTED" {
			reply["workerId"] = "w"
		}
		return reply
	}
	var drivers []any
	for id, state := range m.states {
		drivers = append(drivers, map[string]any{"id": id, "state": state, "mainclass": "a/Main", "starttime": "1700000000000", "cores": 1, "memory": 1024})
	}
	worker := map[string]any{"id": "w", "state": "ALIVE", "webuiaddress": "http" + strings.TrimPrefix(m.URL, "spark"), "cores": 1, "memory": 512}
	return map[string]any{"workers": []any{worker}, "activedrivers": drivers}
}

func (m *FakeMaster) logPage(r *http.Request) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests["log"]++
	log := m.log
	if r.FormValue("logType") != "stdout" {
		log = ""
	}
	start, _ := strconv.Atoi(r.FormValue("offset"))
	length, _ := strconv.Atoi(r.FormValue("byteLength"))
	start, end := min(start, len(log)), min(start+length, len(log))
	return fmt.Sprintf("==== Bytes %d-%d of %d ====\n%s", start, end, len(log), log[start:end])
}
