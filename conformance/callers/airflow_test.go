package callers

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

type task struct {
	Connection, Jar string
	Conf            map[string]string
	Args            []string
	// Kill is Airflow's cancelling of a standalone task.
	Kill bool
	// TrackByAPI is track_driver_via_k8s_api, under which the hook needs only the pod's name.
	TrackByAPI bool
}

// An outcome is what the hook concluded. Error is empty for a task that passed.
type outcome struct{ Error, ID, Pod string }

func airflowPython(t *testing.T) string {
	t.Helper()
	python := lab.Need(t, "python3", "install Python 3.11 or later, with venv")
	pins := testdata("airflow.txt")
	sum := sha256.Sum256([]byte(lab.ReadFile(t, pins)))
	return lab.Tool(t, fmt.Sprintf("airflow-%x", sum[:4]), func(dir string) error {
		if err := lab.Exec(python, "-m", "venv", dir); err != nil {
			return err
		}
		return lab.Exec(dir+"/bin/python", "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "-r", pins)
	}) + "/bin/python"
}

// connect defines an Airflow connection for cluster mode.
func connect(t *testing.T, vars env.Vars, id, master string, extra map[string]string) {
	t.Helper()
	extra["deploy-mode"] = "cluster"
	connection, err := json.Marshal(map[string]any{"conn_type": "spark", "host": master, "extra": extra})
	lab.Must(t, err)
	vars["AIRFLOW_CONN_"+strings.ToUpper(id)] = string(connection)
}

// javaHome is an Airflow worker's JAVA_HOME, where no JDK is installed.
func javaHome(vars env.Vars) string { return filepath.Join(vars["HOME"], "jdk") }

// startAirflow runs tasks on a worker that has no Java, and has the home's
// scripts on PATH. The function that it returns waits for their outcomes.
func startAirflow(t *testing.T, home string, vars env.Vars, tasks ...task) func() []outcome {
	t.Helper()
	_, wait := startWorker(t, home, vars, tasks...)
	return wait
}

// startWorker is startAirflow for a test that also needs the process.
func startWorker(t *testing.T, home string, vars env.Vars, tasks ...task) (*lab.Process, func() []outcome) {
	t.Helper()
	vars["SPARK_HOME"], vars["PATH"] = home, home+"/bin:"+vars["PATH"]
	vars["JAVA_HOME"] = javaHome(vars)
	list, err := json.Marshal(tasks)
	lab.Must(t, err)
	file := filepath.Join(t.TempDir(), "outcomes.json")
	worker := lab.Start(t, lab.Command(vars, airflowPython(t), testdata("airflow_tasks.py"), string(list), file))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(worker.Output())
		}
	})
	return worker, func() (outcomes []outcome) {
		t.Helper()
		lab.Expect(t, worker.Wait(), 0)
		lab.Must(t, json.Unmarshal([]byte(lab.ReadFile(t, file)), &outcomes))
		return outcomes
	}
}

func (o outcome) expectError(t *testing.T, want string) {
	t.Helper()
	if !strings.Contains(o.Error, want) || want == "" && o.Error != "" {
		t.Errorf("Airflow's error for %s is %q, want %q", o.ID, o.Error, want)
	}
}
