package callers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestStandalone(t *testing.T) {
	lab.Need(t, "/usr/bin/curl", "install curl")
	s := lab.StartStandalone(t, lab.Newest())
	s.StartWorker()
	home := lab.InstalledSpark(t, s.Version)

	t.Run("Airflow", func(t *testing.T) {
		vars, rest := s.Vars(t), map[string]string{"spark.master.rest.enabled": "true"}
		// The hook polls a single master with curl, and a list with --status.
		connect(t, vars, "single", s.RPC, map[string]string{"rest-port": s.REST[strings.LastIndex(s.REST, ":")+1:]})
		connect(t, vars, "list", s.REST+",127.0.0.1:1", map[string]string{})
		outcomes := startAirflow(t, home, vars,
			task{Connection: "single", Jar: jar(t)},
			task{Connection: "list", Jar: jar(t), Conf: rest},
			task{Connection: "list", Jar: jar(t), Conf: rest, Args: []string{"fail"}},
			task{Connection: "list", Jar: jar(t), Conf: rest, Args: []string{"sleep"}, Kill: true},
		)()
		for i, want := range []struct{ state, error string }{{"FINISHED", ""}, {"FINISHED", ""}, {"FAILED", "FAILED"}, {"KILLED", "KILLED"}} {
			outcomes[i].expectError(t, want.error)
			if state := s.DriverState(t, outcomes[i].ID); state != want.state {
				t.Errorf("task %d: the master has %q as %q, want %s", i, outcomes[i].ID, state, want.state)
			}
		}
	})
	t.Run("doctor", func(t *testing.T) {
		expectAnswer(t, s.Vars(t), s.REST)
		expectAnswer(t, s.Vars(t), s.RPC)
	})
}

func TestYARN(t *testing.T) {
	h := lab.StartHadoop(t, lab.HadoopOptions{})
	home := lab.InstalledSpark(t, lab.Newest())
	client := func(t *testing.T) env.Vars {
		vars := h.Vars(t, home)
		lab.WriteFile(t, filepath.Join(vars["SPARK_CONF_DIR"], "spark-defaults.conf"), fmt.Sprintf(`spark.yarn.jars local:%s/jars/*
spark.yarn.maxAppAttempts 1
spark.yarn.am.waitTime 6m
spark.ui.enabled false
spark.driver.memory 512m
spark.driver.extraJavaOptions %s
spark.dynamicAllocation.enabled true
spark.dynamicAllocation.initialExecutors 0
`, home, quickJVM))
		return vars
	}
	expectState := func(t *testing.T, id, want string) {
		t.Helper()
		var reply struct{ State string }
		lab.Eventually(t, "the end of "+id, func() bool {
			response, err := http.Get(h.ResourceManagerWeb + "/ws/v1/cluster/apps/" + id + "/state")
			must(t, err)
			defer response.Body.Close()
			must(t, json.NewDecoder(response.Body).Decode(&reply))
			return slices.Contains([]string{"FINISHED", "FAILED", "KILLED"}, reply.State)
		})
		if reply.State != want {
			t.Errorf("YARN has %q as %q, want %s", id, reply.State, want)
		}
	}

	t.Run("Airflow", func(t *testing.T) {
		vars := client(t)
		connect(t, vars, "yarn", "yarn", map[string]string{})
		outcomes := startAirflow(t, home, vars,
			task{Connection: "yarn", Jar: jar(t), Args: []string{"start", "stop"}},
			task{Connection: "yarn", Jar: jar(t), Args: []string{"fail"}},
		)()
		outcomes[0].expectError(t, "")
		expectState(t, outcomes[0].ID, "FINISHED")
		outcomes[1].expectError(t, "Error code is: 1.")
		expectState(t, outcomes[1].ID, "FAILED")
	})
	// Only Spark's own client reports to a SparkLauncher, so this takes the jvm route.
	t.Run("SparkLauncher", func(t *testing.T) {
		states, id := launch(t, through(home, client(t)), "SUBMITTED", "--master", "yarn", "--deploy-mode", "cluster", "--queue", "parked")
		if want := "CONNECTED SUBMITTED KILLED"; states != want {
			t.Errorf("the states are %q, want %q", states, want)
		}
		expectState(t, id, "KILLED")
	})
	t.Run("doctor", func(t *testing.T) { expectAnswer(t, client(t), "yarn") })
}

func TestKubernetes(t *testing.T) {
	k := lab.StartKubernetes(t)
	home := lab.InstalledSpark(t, lab.Newest())
	client := func(t *testing.T) env.Vars {
		vars := lab.Vars(t, home)
		k.Configure(t, vars)
		return vars
	}

	t.Run("Airflow", func(t *testing.T) {
		vars, codes := client(t), []int{0, 7}
		var tasks []task
		for _, code := range codes {
			namespace := k.Namespace(t, "exit"+strconv.Itoa(code))
			connect(t, vars, namespace, k.Master, map[string]string{"namespace": namespace})
			tasks = append(tasks, task{Connection: namespace, Jar: "local:///app.jar", Conf: map[string]string{"spark.kubernetes.container.image": "spark"}})
		}
		wait := startAirflow(t, home, vars, tasks...)
		var want []outcome
		for i, code := range codes {
			namespace := tasks[i].Connection
			name := k.AwaitPod(t, namespace)
			var pod struct {
				Metadata struct{ Labels map[string]string }
			}
			k.Do(t, http.MethodGet, lab.PodPath(namespace, name), nil, &pod)
			want = append(want, outcome{ID: pod.Metadata.Labels["spark-app-selector"], Pod: name})
			k.StartPod(t, namespace, name)
			k.EndPod(t, namespace, name, code)
		}
		want[1].Error = "Kubernetes spark exit code is: 7"
		for i, got := range wait() {
			got.expectError(t, want[i].Error)
			if got.ID != want[i].ID || got.Pod != want[i].Pod {
				t.Errorf("Airflow found %q in the pod %q, want %q in %q", got.ID, got.Pod, want[i].ID, want[i].Pod)
			}
		}
	})
	t.Run("doctor", func(t *testing.T) {
		vars := client(t)
		expectAnswer(t, vars, k.Master)
		lab.WriteFile(t, vars["KUBECONFIG"], strings.ReplaceAll(lab.ReadFile(t, vars["KUBECONFIG"]), lab.SparkToken, "expired"))
		lab.Expect(t, submit(t, vars, "--doctor", "--master", k.Master), 1, "FAIL  Master", "code=401", "they may have expired")
	})
}
