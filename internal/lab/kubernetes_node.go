package lab

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
)

// PodPath is a pod's path in the API.
func PodPath(namespace, name string) string {
	return "/api/v1/namespaces/" + namespace + "/pods/" + name
}

// Pods returns the names of a namespace's pods, in order.
func (k *Kubernetes) Pods(t testing.TB, namespace string) []string {
	t.Helper()
	var list struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	k.Do(t, http.MethodGet, "/api/v1/namespaces/"+namespace+"/pods", nil, &list)
	var names []string
	for _, pod := range list.Items {
		names = append(names, pod.Metadata.Name)
	}
	return names
}

// AwaitPod waits for a namespace's first pod and returns its name.
func (k *Kubernetes) AwaitPod(t testing.TB, namespace string) string {
	t.Helper()
	Eventually(t, "a pod in "+namespace, func() bool { return len(k.Pods(t, namespace)) > 0 })
	return k.Pods(t, namespace)[0]
}

// StartPod reports a pod and all its containers as running.
func (k *Kubernetes) StartPod(t testing.TB, namespace, name string) {
	t.Helper()
	k.SetPod(t, namespace, name, "Running", func(string) string { return RunningState })
}

// EndPod reports that all of a pod's containers have exited with a code.
func (k *Kubernetes) EndPod(t testing.TB, namespace, name string, code int) {
	t.Helper()
	phase, reason := "Succeeded", "Completed"
	if code != 0 {
		phase, reason = "Failed", "Error"
	}
	k.SetPod(t, namespace, name, phase, func(string) string { return TerminatedState(code, reason) })
}

// RunningState is the state of a container that runs, as JSON.
const RunningState = `{"running":{"startedAt":"2025-01-02T03:04:05Z"}}`

// TerminatedState is the state of a container that has exited, as JSON.
func TerminatedState(code int, reason string) string {
	return fmt.Sprintf(`{"terminated":{"exitCode":%d,"reason":%q,"startedAt":"2025-01-02T03:04:05Z","finishedAt":"2025-01-02T03:14:15Z"}}`, code, reason)
}

// SetPod reports a pod's phase, and for each container's name its state.
func (k *Kubernetes) SetPod(t testing.TB, namespace, name, phase string, state func(container string) string) {
	t.Helper()
	var pod struct {
		Spec struct {
			Containers []struct{ Name, Image string }
		}
	}
	k.Do(t, http.MethodGet, PodPath(namespace, name), nil, &pod)
	var statuses []string
	for _, c := range pod.Spec.Containers {
		if strings.Contains(state(c.Name), "terminated") {
			k.containerLog(namespace, name, c.Name).ended.Store(true)
		}
		statuses = append(statuses, fmt.Sprintf(`{"name":%q,"image":%q,"state":%s}`, c.Name, c.Image, state(c.Name)))
	}
	slices.Sort(statuses) // As a kubelet does.
	k.Do(t, http.MethodPatch, PodPath(namespace, name)+"/status", fmt.Sprintf(
		`{"status":{"phase":%q,"startTime":"2025-01-02T03:04:00Z","containerStatuses":[%s]}}`, phase, strings.Join(statuses, ",")), nil)
}

// Bind puts a pod on the lab's node, which serves what Log is given. From then
// on, deleting the pod only marks it, unless the grace period is 0.
func (k *Kubernetes) Bind(t testing.TB, namespace, name string) {
	t.Helper()
	k.node.Do(func() {
		server := httptest.NewUnstartedServer(http.HandlerFunc(k.serveLog))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{k.identity.pair}}
		server.StartTLS()
		k.t.Cleanup(server.Close)
		k.t.Cleanup(server.CloseClientConnections)
		k.Do(t, http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`{"metadata":{"name":"lab"},"status":{
			"addresses":[{"type":"InternalIP","address":"127.0.0.1"}],"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`,
			server.Listener.Addr().(*net.TCPAddr).Port), nil)
	})
	k.Do(t, http.MethodPost, PodPath(namespace, name)+"/binding", fmt.Sprintf(`{"metadata":{"name":%q},"target":{"name":"lab"}}`, name), nil)
}

// A containerLog is what a container has printed, in the pieces that it came in.
type containerLog struct {
	mu     sync.Mutex
	pieces []logPiece
	ended  atomic.Bool
}

type logPiece struct {
	at   time.Time
	text string
	// continues is true if the piece before it did not end its line.
	continues bool
}

func (k *Kubernetes) containerLog(namespace, name, container string) *containerLog {
	log, _ := k.logs.LoadOrStore(namespace+"/"+name+"/"+container, new(containerLog))
	return log.(*containerLog)
}

// Log adds a line to a container's log.
func (k *Kubernetes) Log(namespace, name, container, text string) {
	k.Print(namespace, name, container, text+"\n")
}

// Print adds a line, or a part of one, to a container's log.
func (k *Kubernetes) Print(namespace, name, container, text string) {
	log := k.containerLog(namespace, name, container)
	log.mu.Lock()
	defer log.mu.Unlock()
	continues := len(log.pieces) > 0 && !strings.HasSuffix(log.pieces[len(log.pieces)-1].text, "\n")
	log.pieces = append(log.pieces, logPiece{time.Now().UTC(), text, continues})
}

// serveLog is the kubelet's endpoint, to which the API server relays. Like a
// kubelet it picks pieces by their time, and stamps only those that start a line.
func (k *Kubernetes) serveLog(w http.ResponseWriter, r *http.Request) {
	path := strings.Split(r.URL.Path, "/")
	log := k.containerLog(path[2], path[3], path[4])
	since, _ := time.Parse(time.RFC3339, r.FormValue("sinceTime")) // Absent means from the start.
	served := 0
	if lines, err := strconv.Atoi(r.FormValue("tailLines")); err == nil {
		log.mu.Lock()
		served = max(len(log.pieces)-lines, 0)
		log.mu.Unlock()
	}
	for {
		last := log.ended.Load() || r.FormValue("follow") != "true"
		log.mu.Lock()
		pieces := log.pieces[served:]
		log.mu.Unlock()
		for _, piece := range pieces {
			if served++; piece.at.Before(since) {
				continue
			}
			if r.FormValue("timestamps") == "true" && !piece.continues {
				fmt.Fprint(w, piece.at.Format("2006-01-02T15:04:05.000000000Z "))
			}
			fmt.Fprint(w, piece.text)
		}
		if last || http.NewResponseController(w).Flush() != nil || clock.Sleep(r.Context(), 20*time.Millisecond) != nil {
			return
		}
	}
}
