package explain_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

var record = flag.String("record", "", "run the jobs whose SET/NAME fits this pattern under stock, and write their logs")

// A site is where the jobs of one cluster manager run.
type site struct {
	jar, store, tlsServer string
	// flags come before a job's own, and vars are added to its environment.
	flags string
	vars  env.Vars

	standalone *lab.Standalone
	hadoop     *lab.Hadoop
}

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("needs -record")
	}
	wanted, byManager := regexp.MustCompile("^(?:"+*record+")$"), map[string][]job{}
	all := readJobs(t)
	for _, j := range all {
		if on := cmp.Or(j.On, "local"); wanted.MatchString(j.id()) {
			byManager[on] = append(byManager[on], j)
		}
	}
	jar, store, untrusted := compile(t, all), startStore(t), httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	for _, manager := range []string{"local", "standalone", "yarn"} {
		if len(byManager[manager]) == 0 {
			continue
		}
		t.Run(manager, func(t *testing.T) {
			s := &site{jar: jar, store: store, tlsServer: untrusted.URL}
			s.start(t, manager)
			for _, j := range byManager[manager] {
				t.Run(j.Name, func(t *testing.T) {
					t.Parallel()
					j.writeLog(t, s.run(t, j))
				})
			}
		})
	}
}

func (s *site) start(t *testing.T, manager string) {
	quick := strings.Join(lab.QuickJVM, " ")
	small := fmt.Sprintf(" --driver-memory 512m --executor-memory 512m --conf 'spark.executor.extraJavaOptions=%s'", quick)
	switch manager {
	case "local":
		s.flags = "--master 'local[1]'"
	case "standalone":
		s.standalone = lab.StartStandalone(t, release(3), "spark.deploy.maxExecutorRetries=2")
		s.standalone.StartWorker()
		s.flags = "--master " + s.standalone.RPC + " --total-executor-cores 1 --conf spark.standalone.submit.waitAppCompletion=true" + small +
			" --conf 'spark.driver.extraJavaOptions=" + quick + " --add-exports=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED'"
	case "yarn":
		s.hadoop = lab.StartHadoop(t, lab.HadoopOptions{LogAggregation: true, Site: map[string]string{
			"yarn.nodemanager.container-monitor.enabled": "true", "yarn.nodemanager.container-monitor.interval-ms": "1000",
			"yarn.nodemanager.pmem-check-enabled": "true", "yarn.nodemanager.resource.memory.enforced": "false",
		}})
		s.vars = env.Vars{"HADOOP_CONF_DIR": s.hadoop.ConfDir, "HADOOP_USER_NAME": "etl"}
		s.flags = `--master yarn --num-executors 1 --conf spark.yarn.maxAppAttempts=1 --conf spark.yarn.am.waitTime=5min --conf "spark.yarn.jars=local:$SPARK_HOME/jars/*"` + small
	}
}

// startStore starts an S3 that has no bucket "typo", and refuses all else.
func startStore(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, code := http.StatusForbidden, "AccessDenied"
		if strings.HasPrefix(r.URL.Path, "/typo") {
			status, code = http.StatusNotFound, "NoSuchBucket"
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, http.StatusText(status))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func release(major int) string {
	if major == 3 {
		return "3.5.10"
	}
	return "4.3.0"
}

const everyJob = `--conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=1 --conf spark.hadoop.fs.s3a.endpoint=$STORE ` +
	`--conf spark.hadoop.fs.s3a.endpoint.region=us-east-1 --conf spark.hadoop.fs.s3a.path.style.access=true`

// command writes a job's files into a new folder, and returns the command that has a spark-submit run it there.
func (s *site) command(t *testing.T, j job, vars env.Vars, submit string) *exec.Cmd {
	dir := t.TempDir()
	maps.Copy(vars, s.vars)
	vars["STORE"], vars["TLS_SERVER"], vars["TESTDATA"] = s.store, s.tlsServer, filepath.Join(lab.Root(), "conformance", "explain", "testdata")
	if strings.Contains(j.Flags, "CONNECTORS") {
		vars["CONNECTORS"] = lab.BucketConnectors(t)
	}
	lab.WriteFile(t, filepath.Join(dir, "app.jar"), lab.ReadFile(t, s.jar))
	lab.WriteFile(t, filepath.Join(dir, "job.py"), j.script())
	program := "job.py"
	if j.Java != "" {
		program = "--class jobs." + j.Name + " app.jar"
	}
	cmd := lab.Command(vars, "bash", "-c", fmt.Sprintf("exec 2>&1\nsubmit() { \"$0\" %s %s %s \"$@\"; }\n%s",
		everyJob, s.flags, j.Flags, cmp.Or(j.Run, "submit "+program)), submit)
	cmd.Dir = dir
	return cmd
}

// run runs a job under stock, and returns its log.
func (s *site) run(t *testing.T, j job) string {
	vars := clientVars(t, release(j.Spark))
	cmd := s.command(t, j, vars, vars["SPARK_HOME"]+"/bin/spark-submit")
	process := lab.Start(t, cmd)
	if j.Until != "" {
		process.Await(j.Until)
		process.Kill()
	}
	result := process.Wait()
	// Stock exits with 0 after a driver has failed on a standalone cluster.
	if (result.Exit == 0) != (j.Fault == "") && s.standalone == nil {
		t.Errorf("exit status %d", result.Exit)
	}
	return s.scrub(t, s.fetchLog(t, j, result.Stdout), cmd.Dir, vars)
}

func (s *site) fetchLog(t *testing.T, j job, output string) string {
	switch j.Log {
	case "driver":
		dir := filepath.Join(s.standalone.WorkDir, regexp.MustCompile(`driver-\d+-\d+`).FindString(output))
		return lab.ReadFile(t, filepath.Join(dir, "stdout")) + lab.ReadFile(t, filepath.Join(dir, "stderr"))
	case "yarn":
		id := regexp.MustCompile(`application_\d+_\d+`).FindString(output)
		lab.Eventually(t, "the logs of "+id, func() bool {
			return regexp.MustCompile(id + `/localhost_\d+\n`).MatchString(s.hadoop.Shell(t, "-ls", "-R", "/app-logs"))
		})
		vars := lab.Vars(t, "")
		maps.Copy(vars, s.vars)
		result := lab.Run(t, lab.Command(vars, "java", append(slices.Clone(lab.QuickJVM), "-cp", s.hadoop.ConfDir+":"+lab.MavenJars(t, "internal/lab/hadoopd/pom.xml"),
			"org.apache.hadoop.yarn.client.cli.LogsCLI", "-applicationId", id)...))
		lab.Expect(t, result, 0, "End of LogType")
		return result.Stdout
	}
	return output
}

// scrub takes this machine's paths and name out of a log.
func (s *site) scrub(t *testing.T, log, dir string, vars env.Vars) string {
	host, err := os.Hostname()
	lab.Must(t, err)
	tools := filepath.Dir(filepath.Dir(vars["SPARK_HOME"]))
	python, _, _ := strings.Cut(vars["PATH"], ":")
	log = strings.NewReplacer(dir, "/jobs", vars["SPARK_HOME"], "/opt/spark", tools, "/opt", lab.Root(), "/src", vars["PATH"], "/usr/bin",
		filepath.Dir(python)+"/", "/usr/", os.Getenv("PATH"), "/usr/bin").Replace(log)
	log = regexp.MustCompile(regexp.QuoteMeta(os.TempDir())+`/TestRecord[^/\s]*`).ReplaceAllString(log, "/data")
	log = regexp.MustCompile(`OS info Linux, [^,]+`).ReplaceAllString(log, "OS info Linux")
	return regexp.MustCompile(`\b`+regexp.QuoteMeta(host)+`\b`).ReplaceAllString(log, "gateway")
}
