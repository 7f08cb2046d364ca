package standalone_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// TestRelease shares one master and one worker among the tests of a release.
func TestRelease(t *testing.T) {
	for _, version := range lab.Profiles() {
		t.Run(version, func(t *testing.T) {
			s := newSite(t, version)
			gpus := lab.WriteFile(t, filepath.Join(t.TempDir(), "gpus.json"),
				`[{"id":{"componentName":"spark.worker","resourceName":"gpu"},"addresses":["0","1","2","3","4","5","6","7"]}]`)
			defaults := lab.WriteFile(t, filepath.Join(t.TempDir(), "spark-defaults.conf"), workerDefaults)
			s.StartWorker("spark.worker.resource.gpu.amount=8", "spark.worker.resourcesFile="+gpus, "SPARK_CONF_DIR="+filepath.Dir(defaults))

			s.eachGateway(t, "same driver as stock", s.sameDriverAsStock)
			s.eachGateway(t, "status and kill", s.statusAndKill)
			s.eachGateway(t, "job", s.job)
			if slices.Contains(lab.Ends(), version) {
				s.sameEndAsStock(t)
				t.Run("Python packages", s.python)
			}
			if slices.Contains(lab.Ends(), version) || lab.IsOld(version) {
				s.clientMode(t)
				s.eachGateway(t, "Python in place", s.pythonInPlace)
			}
			if version == lab.Newest() {
				t.Run("same driver as stock, with the whole environment", s.sameWholeEnvironment)
			}
		})
	}
}

// job runs with executors, and with no Java on the submitting side.
func (s site) job(t *testing.T, g gateway) {
	if g.name == "REST" && !slices.Contains(lab.Ends(), s.Version) && !lab.IsOld(s.Version) {
		t.Skip("the oldest and the newest release stand for the others")
	}
	cmd := s.native(t, append(s.submit(g, "Job", "--wait", "--logs"), "0")...)
	lab.ExpectNoHint(t, cmd)
	r := lab.Run(t, cmd)
	lab.Expect(t, r, 0, " is FINISHED after ")
	if !strings.Contains(r.Stdout, "\nsum 5050 on executor 0\n") {
		t.Errorf("the driver's output is not on stdout:\n%s", r.Stdout)
	}
}

func (s site) clientMode(t *testing.T) {
	script, err := filepath.Abs("testdata/job.py")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"Java":   {[]string{"--class", "Job", s.jar, "3"}, "sum 5050 on executor 0\n"},
		"Python": {[]string{script, "3"}, "sum 5050 on " + s.RPC + "\n"},
	} {
		t.Run(name+" in client mode", func(t *testing.T) {
			t.Parallel()
			stock, ours := s.pair(t, append([]string{"--master", s.RPC}, c.args...)...)
			lab.Expect(t, lab.Run(t, ours), 3, c.want)
			if s.Version == lab.Newest() {
				lab.Expect(t, lab.Run(t, stock), 3, c.want)
			}
		})
	}
}

func (s site) statusAndKill(t *testing.T, g gateway) {
	submitted := lab.Start(t, s.native(t, s.submit(g, "TooLarge", "--driver-memory", "9g", "--wait")...))
	id := idOf(submitted)
	submitted.Await("warning: " + id + " has not started: no worker has 9216 MiB of memory; the largest has 8192 MiB\n")

	run := func(args ...string) lab.Result {
		return lab.Run(t, s.native(t, append([]string{"--master", g.master}, args...)...))
	}
	lab.Expect(t, run("--status", id), 0, "\n  \"driverState\" : \"SUBMITTED\",\n", "\n  \"submissionId\" : \""+id+"\",\n")
	lab.Expect(t, run("--kill", id, "--wait"), 0, id+" is killed successfully.\n", id+" is KILLED after ")
	lab.Expect(t, submitted.Wait(), 1, "error: "+id+" ended as KILLED\n")
	lab.Expect(t, run("--status", id, "--json"), 0, `{"id":"`+id+`","state":"KILLED","url":"","exitCode":1,"phase":"killed"}`+"\n")
	lab.Expect(t, run("--kill", id), 1, "Error: Driver "+id+" has already finished or does not exist\n")
	lab.Expect(t, run("--status", "no such id"), 0, "\n  \"success\" : false\n")
}
