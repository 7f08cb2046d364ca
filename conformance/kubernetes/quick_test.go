package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestPodComesFirstAndOwnsTheRest(t *testing.T) {
	f := newFakeServer(t, passThrough)
	expect(t, f.submit("~driver.pod.name=pi-8f3a-driver"), 0, "pod name: pi-8f3a-driver\n", "Deployed Spark application")
	calls, _ := f.seen()
	slices.Sort(calls[1:])
	same(t, []string{"POST pods", "POST configmaps", "POST services"}, calls)
	for key, o := range f.objects {
		owners, _ := at(o, "metadata")["ownerReferences"].([]any)
		if !strings.HasPrefix(key, "pods/") && (len(owners) != 1 || owners[0].(object)["uid"] != at(f.objects["pods/pi-8f3a-driver"], "metadata")["uid"]) {
			t.Errorf("%s is owned by %v", key, owners)
		}
	}
	expect(t, f.submit("~driver.pod.name=pi-8f3a-driver"), 1, "code=409", "still Pending")
}

func TestUndo(t *testing.T) {
	refuse := answer(http.StatusForbidden, "Forbidden")
	webhookDown := func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, `{"reason":"InternalError","message":"failed calling webhook"}`, http.StatusInternalServerError)
	}
	for name, c := range map[string]struct {
		intercept  interceptor
		exit, pods int
		unknown    bool
	}{
		"pod refused":         {failing("POST pods", always, refuse), 1, 0, false},
		"webhook down":        {failing("POST pods", always, webhookDown), 1, 0, false},
		"ConfigMap refused":   {failing("POST configmaps", always, refuse), 1, 0, false},
		"Service refused":     {failing("POST services", always, refuse), 1, 0, false},
		"pod's replies lost":  {failing("POST pods", always, loseReply), 0, 1, false},
		"gateway times out":   {failing("POST pods", always, answer(http.StatusGatewayTimeout, "Timeout")), 1, 0, true},
		"cannot be withdrawn": {both(failing("POST configmaps", always, refuse), failing("DELETE pods", always, refuse)), 1, 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeServer(t, c.intercept)
			uploads := t.TempDir()
			result := f.submit("--files", f.file("a.txt", "a"), "~file.upload.path="+uploads)
			expect(t, result, c.exit)
			_, pods := f.seen()
			folders, _ := os.ReadDir(uploads)
			if len(pods) != c.pods || strings.Contains(result.Stderr, "outcome unknown") != c.unknown || (len(folders) == 1) != (c.exit == 0 || c.unknown) {
				t.Errorf("the pods %v and the uploads %v after:\n%s", pods, folders, result.Stderr)
			}
		})
	}
}

func TestExitStatus(t *testing.T) {
	for _, c := range []struct {
		flag       string
		code, exit int
	}{{"--wait", 0, 0}, {"--wait", 7, 7}, {"~submission.waitAppCompletion=true", 7, 7}} {
		f := newFakeServer(t, passThrough)
		f.exitCode = c.code
		close(f.ended)
		expect(t, f.submit(c.flag), c.exit, "Container final statuses:", fmt.Sprint("exit code: ", c.code))
	}
}

func TestDryRunFailsWhereARunWould(t *testing.T) {
	f := newFakeServer(t, passThrough)
	bomb := "a: &a " + strings.Repeat("x", 100_000) + "\nspec: {b: [" + strings.Repeat("*a,", 30_000) + "]}"
	for says, words := range map[string][]string{
		"Please specify spark.kubernetes.file.upload.path": {"--files", f.file("a.txt", "a")},
		"absent.txt":                       {"--files", "/absent.txt", "~file.upload.path=" + t.TempDir()},
		"Could not load pod from template": {"~driver.podTemplateFile=" + f.file("broken.yaml", "spec: [")},
		"more than 4 MiB":                  {"~driver.podTemplateFile=" + f.file("bomb.yaml", bomb)},
		"metadata.labels[run]":             {"~driver.label.run=" + strings.Repeat("x", 64)},
		"ann@example.com":                  {"~driver.label.owner=ann@example.com"},
		`"My_DAG.task" is invalid`:         {"~driver.pod.name=My_DAG.task"},
		"metadata.namespace":               {"~namespace=Team_A"},
		"absent.token":                     {submission + "oauthTokenFile=/absent.token"},
		"k8s://https://HOST:PORT":          {"--master", "k8s://https://:6443"},
	} {
		for _, flags := range [][]string{nil, {"--dry-run"}, {"--dry-run", "--json"}} {
			expect(t, f.submit(slices.Concat(flags, words)...), 1, says)
		}
	}
	args := slices.DeleteFunc(f.args("--dry-run", "--json"), func(word string) bool { return word == "--deploy-mode" || word == "cluster" })
	args[slices.Index(args, "spark.kubernetes.container.image=spark")] = "spark.submit.deployMode=cluster"
	expect(t, lab.Run(t, lab.Command(f.vars, filepath.Join(lab.Bin(t), "spark-submit"), args...)), 1, "Must specify the driver container image")
	lab.WriteFile(t, f.vars["KUBECONFIG"], bomb)
	expect(t, f.submit("--dry-run"), 1, "kubeconfig", "more than 4 MiB")
	if calls, _ := f.seen(); len(calls) > 0 {
		t.Errorf("sent %v", calls)
	}
}

// useUser gives the kubeconfig one user.
func (f *fakeServer) useUser(user string) {
	lab.WriteFile(f.t, f.vars["KUBECONFIG"], "current-context: a\ncontexts: [{name: a, context: {user: me}}]\nusers:\n- name: me\n  user: "+user+"\n")
}

func TestNoSecretOfAKubeconfigIsPrinted(t *testing.T) {
	const secret = "Zq7v0Kp2Xw"
	f := newFakeServer(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(w, "no entry for "+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), http.StatusUnauthorized)
	})
	for _, user := range []string{
		"{token: S}\n- name: me\n  user: {token: S}", "{token: *S}", "{token: S, token: S}", "S", "{token: !!int S}", "{token: \"S\\nS\"}",
		"{client-certificate-data: S, client-key-data: S}", `{exec: {command: echo, args: ['{"status":{"token":"S"}}']}}`, "{exec: {command: echo, args: [S]}}",
	} {
		f.useUser(strings.ReplaceAll(user, "S", secret))
		result := f.submit()
		_, err := firesteel.Submit(t.Context(), f.request())
		if text := fmt.Sprint(result, err); result.Exit == 0 || err == nil || strings.Contains(text, secret[:6]) {
			t.Errorf("%s: %s", user, text)
		}
	}
}

func TestPluginSeesOnlyTheRequestsEnvironment(t *testing.T) {
	var got atomic.Value
	f := newFakeServer(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		got.Store(r.Header.Get("Authorization"))
		server.ServeHTTP(w, r)
	})
	t.Setenv("OF_PROCESS", "leaked")
	f.vars["OF_REQUEST"] = "given"
	f.useUser(`{exec: {command: sh, args: [-c, 'echo "{\"status\":{\"token\":\"$OF_REQUEST$OF_PROCESS\"}}"']}}`)
	job, err := firesteel.Submit(t.Context(), f.request())
	if err != nil {
		t.Fatal(err)
	}
	job.Close()
	same(t, "Bearer given", got.Load())
}

func TestWhatHangsEndsWithTheContext(t *testing.T) {
	f := newFakeServer(t, passThrough)
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	f.useUser("{exec: {command: sleep, args: [600]}}")
	for _, setting := range []string{"~driver.podTemplateFile=" + fifo, "~executor.podTemplateFile=" + fifo, submission + "oauthTokenFile=" + fifo, "~context=a"} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		if _, err := firesteel.Submit(ctx, f.request(setting)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", setting, err)
		}
		cancel()
	}
}

func TestWaitsShareAConnectionAndCloseIt(t *testing.T) {
	const count = 500
	f := newFakeServer(t, passThrough)
	var waits sync.WaitGroup
	for range count {
		job, err := firesteel.Submit(t.Context(), f.request())
		if err != nil {
			t.Fatal(err)
		}
		waits.Go(func() {
			defer job.Close()
			if state, err := job.Wait(t.Context()); err != nil || state.Phase != firesteel.Succeeded {
				t.Errorf("%+v, %v", state, err)
			}
		})
	}
	lab.Eventually(t, "the watches", func() bool { return f.watches.Load() >= count })
	close(f.ended)
	waits.Wait()
	lab.Eventually(t, "the connection to close", func() bool { return f.open.Load() == 0 })
	same(t, int64(1), f.opened.Load())
}

// One wait ends while a request of its own has no answer yet, and another goes on.
func TestAWaitsEndLeavesTheSharedConnectionInUse(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		unanswered string
		closed     bool
	}{
		"the job ends during a look for a stall": {"/events", false},
		"Close during a look for a stall":        {"/events", true},
		"Close during a watch's start":           {"watch=", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := make(chan struct{})
			f := newFakeServer(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				switch {
				case strings.Contains(r.URL.Path, "/waits/") && r.URL.Query().Has("watch"):
					_ = http.NewResponseController(w).Flush()
					<-r.Context().Done()
				case strings.Contains(r.URL.Path, "/ends/") && strings.Contains(r.URL.RequestURI(), c.unanswered):
					close(asked)
					<-r.Context().Done()
				default:
					server.ServeHTTP(w, r)
				}
			})
			submit := func(namespace string) *firesteel.Submission {
				job, err := firesteel.Submit(t.Context(), f.request("~namespace="+namespace))
				lab.Must(t, err)
				t.Cleanup(job.Close)
				return job
			}
			submit("waits")
			job := submit("ends")
			if <-asked; c.closed {
				job.Close()
			} else {
				close(f.ended)
				_, err := job.Wait(t.Context())
				lab.Must(t, err)
			}
			submit("next")
			same(t, int64(1), f.opened.Load())
		})
	}
}
