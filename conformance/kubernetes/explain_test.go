package kubernetes

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (s *site) explainsFailure(t *testing.T) {
	for cause, end := range map[string]func(j *job, pod string){
		"missing-python-module": func(j *job, pod string) {
			for _, line := range []string{"Traceback (most recent call last):", `  File "/opt/job.py", line 1, in <module>`, "ModuleNotFoundError: No module named 'pandas'"} {
				j.Log(j.namespace, pod, "spark-kubernetes-driver", line)
			}
			j.EndPod(t, j.namespace, pod, 1)
		},
		"driver-oom-killed": func(j *job, pod string) {
			j.SetPod(t, j.namespace, pod, "Failed", func(string) string { return lab.TerminatedState(137, "OOMKilled") })
		},
	} {
		j := s.newJob(t, lab.Newest())
		client := j.start("--wait", "--json")
		client.Await("Waiting for application")
		pod := j.pod().Name
		j.Bind(t, j.namespace, pod)
		j.StartPod(t, j.namespace, pod)
		end(j, pod)
		r := client.Wait()
		if lab.JSONLines(t, r.Stdout); r.Exit == 0 || !strings.Contains(r.Stdout, `"cause":"`+cause+`"`) || !strings.Contains(r.Stderr, "\nremedy: ") {
			t.Errorf("want the cause %s: %+v", cause, r)
		}
	}
}

// A success costs no request for evidence.
func (s *site) explainsNoSuccess(t *testing.T) {
	j := s.newJob(t, lab.Newest())
	j.through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/log") || strings.HasSuffix(r.URL.Path, "/events") {
			t.Errorf("%s was asked for", r.URL)
		}
		server.ServeHTTP(w, r)
	})
	client := j.start("--wait", "--explain")
	client.Await("Waiting for application")
	pod := j.pod().Name
	j.Bind(t, j.namespace, pod)
	j.EndPod(t, j.namespace, pod, 0)
	expect(t, client.Wait(), 0)
}

func (j *job) addEvent(pod corev1.Pod, reason, message string) {
	j.Do(j.t, http.MethodPost, "/api/v1/namespaces/"+j.namespace+"/events", fmt.Sprintf(`{"metadata":{"name":"e"},"type":"Warning","reason":%q,
		"message":%q,"involvedObject":{"kind":"Pod","namespace":%q,"name":%q,"uid":%q}}`, reason, message, j.namespace, pod.Name, pod.UID), nil)
}

// explainsPendingDriver plays the scheduler and the kubelet for a driver that never starts.
func (s *site) explainsPendingDriver(t *testing.T) {
	waiting := func(reason string) func(*job, corev1.Pod) {
		return func(j *job, pod corev1.Pod) {
			j.SetPod(t, j.namespace, pod.Name, "Pending", func(string) string { return `{"waiting":{"reason":"` + reason + `"}}` })
		}
	}
	event := func(reason, message string) func(*job, corev1.Pod) {
		return func(j *job, pod corev1.Pod) { j.addEvent(pod, reason, message) }
	}
	for cause, stall := range map[string]func(*job, corev1.Pod){
		"image-pull":     waiting("ImagePullBackOff"),
		"pod-config":     waiting("CreateContainerConfigError"),
		"missing-volume": event("FailedMount", `secret "db" not found`),
		"driver-pending": event("FailedScheduling", "0/3 nodes are available: 3 Insufficient cpu."),
	} {
		j := s.newJob(t, lab.Newest())
		j.Grant(t, j.namespace, "spark", lab.Rule{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"list"}})
		client := j.start("--wait", "--json")
		client.Await("Waiting for application")
		pod := j.pod()
		stall(j, pod)
		j.Do(t, http.MethodPatch, lab.PodPath(j.namespace, pod.Name)+"/status", `{"status":{"phase":"Failed","reason":"DeadlineExceeded"}}`, nil)
		if r := client.Wait(); r.Exit == 0 || !strings.Contains(r.Stdout, `"cause":"`+cause+`"`) {
			t.Errorf("want the cause %s: %+v", cause, r)
		}
	}
}

// A Secret that is missing shows only in an Event, which not every user may read.
func (s *site) explainsFromEvents(t *testing.T) {
	j := s.newJob(t, lab.Newest())
	expect(t, j.submit(), 0)
	pod := j.pod()
	j.SetPod(t, j.namespace, pod.Name, "Pending", func(string) string { return `{"waiting":{"reason":"ContainerCreating"}}` })
	j.addEvent(pod, "FailedMount", `secret "db" not found`)
	explain := func() lab.Result { return j.operate("--status", j.namespace+":"+pod.Name, "--explain") }
	if r := explain(); r.Exit != 0 || strings.Contains(r.Stderr, "cause: ") {
		t.Errorf("without the right: %+v", r)
	}
	j.Grant(t, j.namespace, "spark", lab.Rule{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"list"}})
	expect(t, explain(), 0, `cause: The driver's pod cannot start: FailedMount: secret "db" not found.`, "remedy: Create what is missing")
}

// explainsExecutors has the real driver make its executors' pods, and plays the scheduler and the kubelet.
func (s *site) explainsExecutors(t *testing.T) {
	numbers := lab.WriteFile(t, filepath.Join(t.TempDir(), "numbers.txt"), "1\n")
	j := s.newJob(t, lab.Newest()).withUploads().set("~driver.master="+s.URL, "spark.ui.enabled=false", "spark.driver.memory=512m", "spark.executor.instances=1", "~executor.deleteOnTermination=false")
	j.app = []string{lab.Jar(t, lab.Spark(t, lab.Releases()[0])+"/jars/*", "testdata/Count.java"), "word"}
	j.options = append(j.options, "--class", "Count", "--files", numbers)
	client := j.start("--wait")
	client.Await("Waiting for application")
	pod := j.pod()
	j.Bind(t, j.namespace, pod.Name)
	j.StartPod(t, j.namespace, pod.Name)
	container := j.container(pod)
	vars := env.ParseVars(container.Env)
	j.ConfigureAs(t, vars, lab.AdminToken)
	container.Env = vars.List()
	lab.Start(t, container)

	var executors corev1.PodList
	lab.Eventually(t, "an executor's pod", func() bool {
		j.Do(t, http.MethodGet, "/api/v1/namespaces/"+j.namespace+"/pods?labelSelector=spark-role%3Dexecutor", nil, &executors)
		return len(executors.Items) > 0
	})
	executor := executors.Items[0].Name
	explain := func() lab.Result { return j.operate("--status", j.namespace+":"+pod.Name, "--explain") }
	schedule := func(condition string) {
		j.Do(t, http.MethodPatch, lab.PodPath(j.namespace, executor)+"/status", `{"status":{"conditions":[{"type":"PodScheduled",`+condition+`}]}}`, nil)
	}

	schedule(`"status":"False","reason":"Unschedulable","message":"0/3 nodes are available: 3 Insufficient memory."`)
	expect(t, explain(), 0, "cause: The job gets no executors: Unschedulable: 0/3 nodes are available: 3 Insufficient memory.", "remedy: Lower --executor-memory")
	client.Await("warning: The job gets no executors: Unschedulable")
	schedule(`"status":"True"`)
	j.SetPod(t, j.namespace, executor, "Pending", func(string) string {
		return `{"waiting":{"reason":"ImagePullBackOff","message":"Back-off pulling image"}}`
	})
	expect(t, explain(), 0, "cause: The job gets no executors: ImagePullBackOff", "remedy: Check the image's name")
	j.StartPod(t, j.namespace, executor)
	if r := explain(); strings.Contains(r.Stderr, "cause: ") {
		t.Errorf("with an executor that runs:\n%s", r.Stderr)
	}
	j.SetPod(t, j.namespace, executor, "Failed", func(string) string { return lab.TerminatedState(137, "OOMKilled") })
	expect(t, explain(), 0, "exited with 137 (OOMKilled).", "remedy: Raise spark.executor.memoryOverhead.")
}

// serverDryRun sets each verdict against what becomes of a real submission.
func (s *site) serverDryRun(t *testing.T) {
	for refusal, spoil := range map[string]func(*job){
		"":                   func(*job) {},
		"is forbidden: User": func(j *job) { j.ConfigureAs(t, j.vars, lab.UserToken) },
		"violates PodSecurity": func(j *job) {
			j.Do(t, http.MethodPatch, "/api/v1/namespaces/"+j.namespace, `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`, nil)
			lab.Eventually(t, "the label to take effect", func() bool { return j.submit("--dry-run=server").Exit != 0 })
		},
		"exceeded quota": func(j *job) {
			quotas := "/api/v1/namespaces/" + j.namespace + "/resourcequotas"
			j.Do(t, http.MethodPost, quotas, `{"metadata":{"name":"small"},"spec":{"hard":{"requests.memory":"1Gi"}}}`, nil)
			j.Do(t, http.MethodPatch, quotas+"/small/status", `{"status":{"hard":{"requests.memory":"1Gi"},"used":{"requests.memory":"0"}}}`, nil)
			lab.Eventually(t, "the quota to take effect", func() bool { return strings.Contains(j.submit("--dry-run=server").Stderr, "exceeded quota") })
		},
	} {
		j := s.newJob(t, lab.Newest())
		spoil(j)
		exit, text := 1, refusal
		if refusal == "" {
			exit, text = 0, "The cluster would take this job."
		}
		expect(t, j.submit("--dry-run=server"), exit, text)
		if pods := j.Pods(t, j.namespace); len(pods) > 0 {
			t.Errorf("the dry run has made %v", pods)
		}
		expect(t, j.submit(), exit, refusal)
		if cause := map[string]string{"is forbidden: User": "kubernetes-forbidden", "exceeded quota": "kubernetes-quota"}[refusal]; cause != "" {
			log := lab.WriteFile(t, filepath.Join(t.TempDir(), "log"), lab.Run(t, j.withJava(j.submitArgs("--route=jvm"))).Stderr)
			lab.Expect(t, lab.Run(t, lab.Command(j.vars, lab.Bin(t)+"/spark-submit", "--json", "--explain-log", log)), 0, `"cause":"`+cause+`"`)
		}
	}
}
