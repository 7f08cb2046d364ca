package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// compareWithFloors sets a Kubernetes submission against its requests alone. Taking
// turns gives each the same server, with the same number of objects.
func compareWithFloors(b *testing.B, submit func() *exec.Cmd, r *replay) {
	var submits, bareProgram, onConnection []Sample
	for range 201 {
		submits = append(submits, Repeat(b, 1, submit))
		bareProgram = append(bareProgram, Repeat(b, 1, r.command))
		onConnection = append(onConnection, r.send())
	}
	ours := Median(submits).Wall
	note := func(what string, samples []Sample) {
		floor := Median(samples).Wall
		Note(Figure{
			What: "Kubernetes submit, and its requests " + what, Target: "2 times at most", Met: ours <= 2*floor,
			Value: fmt.Sprintf("%s, %s: %.2f times", Duration(ours), Duration(floor), float64(ours)/float64(floor)),
		})
	}
	note("from a program that does nothing else", bareProgram)
	note("on an open connection, with no process to start", onConnection)
}

// A replay sends a dry run's manifests as a submission would: the pod, then the
// rest at once, and as the same user.
type replay struct {
	b         *testing.B
	k         *lab.Kubernetes
	namespace string
	objects   []map[string]any
	count     int
}

type apiRequest struct{ path, body string }

// next returns the requests of a job with a new name.
func (r *replay) next() (requests []apiRequest) {
	r.count++
	name := fmt.Sprint("job-", r.count)
	var owners []any
	for _, object := range r.objects {
		path := "/api/v1/namespaces/" + r.namespace + "/" + strings.ToLower(object["kind"].(string)) + "s"
		if object["kind"] == "NetworkPolicy" {
			path = "/apis/networking.k8s.io/v1/namespaces/" + r.namespace + "/networkpolicies"
		}
		metadata := object["metadata"].(map[string]any)
		metadata["name"], metadata["namespace"], metadata["ownerReferences"] = name, r.namespace, owners
		body, err := json.Marshal(object)
		if err != nil {
			r.b.Fatal(err)
		}
		requests = append(requests, apiRequest{path, string(body)})
		owners = []any{map[string]any{"apiVersion": "v1", "kind": "Pod", "name": name, "uid": "1", "controller": true}}
	}
	return requests
}

// command returns a process that sends the next job.
func (r *replay) command() *exec.Cmd {
	args := []string{r.k.CAFile, lab.SparkToken}
	for _, request := range r.next() {
		args = append(args, r.k.URL+request.path, request.body)
	}
	return lab.Command(nil, lab.Build(r.b, "./bench/floor")+"/floor", args...)
}

// send measures the next job on this process's connection.
func (r *replay) send() Sample {
	requests, start := r.next(), time.Now()
	post := func(request apiRequest) {
		r.k.DoAs(r.b, lab.SparkToken, http.MethodPost, request.path, request.body, nil)
	}
	post(requests[0])
	var calls sync.WaitGroup
	for _, request := range requests[1:] {
		calls.Go(func() { post(request) })
	}
	calls.Wait()
	return Sample{Wall: time.Since(start)}
}
