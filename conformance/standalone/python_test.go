package standalone_test

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// workerDefaults is the worker's spark-defaults.conf, which must not override a submission.
const workerDefaults = "spark.note from-the-worker\nspark.my.password from-the-worker\n"

func (s site) python(t *testing.T) {
	job, uploads := lab.NewNumPyJob(t), t.TempDir()
	t.Run("uv/cluster mode", func(t *testing.T) { s.pythonInCluster(t, job, uploads, "uv", "--route=native") })
	if s.Version != lab.Newest() {
		return
	}
	t.Run("poetry/cluster mode on the jvm route", func(t *testing.T) { s.pythonInCluster(t, job, uploads, "poetry", "--route=jvm") })
	for _, tool := range []string{"uv", "poetry"} {
		t.Run(tool+"/client mode", func(t *testing.T) {
			vars := job.Configure(t, s.Vars(t))
			vars["SPARK_SUBMIT_OPTS"] = strings.Join(lab.QuickJVM, " ")
			cmd := lab.Command(vars, filepath.Join(lab.Bin(t), "spark-submit"), "--master", s.RPC, "--requirements", job.Project(tool), job.Script)
			result := lab.Run(t, cmd)
			lab.Expect(t, result, 0)
			lab.ExpectNoHint(t, cmd)
			job.Expect(t, result.Stdout+result.Stderr, "driver")
		})
	}
}

// pythonInCluster submits from a folder that the worker knows nothing of.
func (s site) pythonInCluster(t *testing.T, job *lab.NumPyJob, uploads, tool, route string) {
	dir, vars := t.TempDir(), job.Configure(t, s.Vars(t))
	lab.WriteFile(t, dir+"/my job.py", lab.ReadFile(t, job.Script))
	lab.WriteFile(t, dir+"/helper.py", "WORD = 'module'")
	lab.WriteFile(t, dir+"/data.txt", "file")
	vars["SPARK_SUBMIT_OPTS"] = strings.Join(lab.QuickJVM, " ")
	cmd := lab.Command(vars, filepath.Join(lab.Bin(t), "spark-submit"), route, "--master", s.RPC, "--deploy-mode", "cluster", "--wait",
		"--requirements", job.Project(tool), "--py-files", "helper.py", "--files", "data.txt", "--conf", "spark.firesteel.upload.path="+uploads,
		// Without the options for Java 17 that the lab's defaults have.
		"--driver-java-options", vars["SPARK_SUBMIT_OPTS"], "--conf", "spark.note=mine", "--conf", "spark.my.password=drowssap-sdrawkcab",
		"my job.py", "two words", "--master")
	cmd.Dir = dir
	result := lab.Run(t, cmd)
	work := filepath.Join(s.WorkDir, driverID.FindString(result.Stderr))
	if result.Exit != 0 {
		stdout, _ := os.ReadFile(work + "/stdout")
		stderr, _ := os.ReadFile(work + "/stderr")
		t.Fatalf("exit status %d:\n%s%s%s", result.Exit, result.Stderr, stdout, stderr)
	}
	output := lab.ReadFile(t, work+"/stdout") + lab.ReadFile(t, work+"/stderr") + result.Stderr
	job.Expect(t, output)
	const want = "arguments ['two words', '--master'] read module file as my job.py mine backwards-password\n"
	if !strings.Contains(output, want) || strings.Contains(output, "drowssap") || strings.Contains(output, dir+"/data.txt at") {
		t.Errorf("want %q, with no secret and no local file:\n%s", want, output)
	}
}

// pythonInPlace runs a script that the worker can read, and so needs no upload path.
func (s site) pythonInPlace(t *testing.T, g gateway) {
	script := lab.WriteFile(t, filepath.Join(t.TempDir(), "fail.py"), `from pyspark import SparkConf, SparkContext
SparkContext._ensure_initialized()
print("the master is", SparkConf().get("spark.master"), SparkConf().get("spark.note"))
raise SystemExit(3)
`)
	result := lab.Run(t, s.native(t, "--master", g.master, "--deploy-mode", "cluster", "--logs",
		"--conf", "spark.master.rest.enabled="+strconv.FormatBool(g.name == "REST"), script))
	lab.Expect(t, result, 1, "the master is "+s.RPC+" from-the-worker\n", "FAILED")
}

// stagedJar has a worker run a jar that is gone from where it was submitted.
func (s site) stagedJar(t *testing.T, g gateway) {
	uploads := t.TempDir()
	s.jar = lab.WriteFile(t, filepath.Join(t.TempDir(), "app.jar"), lab.ReadFile(t, s.jar))
	p := lab.Start(t, s.native(t, s.submit(g, "Probe", "--wait", "--conf", "spark.firesteel.upload.path=file://"+uploads)...))
	id := idOf(p)
	if err := os.Remove(s.jar); err != nil {
		t.Fatal(err)
	}
	if facts := s.awaitProbe(t, id); !strings.Contains(facts, url.QueryEscape(uploads+"/firesteel-")) || strings.Contains(facts, url.QueryEscape(s.jar)) {
		t.Errorf("the driver has:\n%s", facts)
	}
	s.endProbe(t, id, 0)
	lab.Expect(t, p.Wait(), 0)

	// A worker's account can read a file, and only if it is told the name.
	var modes []fs.FileMode
	err := filepath.Walk(uploads, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			modes = append(modes, info.Mode().Perm())
		}
		return err
	})
	if want := []fs.FileMode{0o711, 0o711, 0o644}; err != nil || !slices.Equal(modes[1:], want) {
		t.Errorf("the uploads have the modes %v, want %v: %v", modes[1:], want, err)
	}
}
