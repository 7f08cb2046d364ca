package yarn

import (
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (c *cluster) testRequirements(t *testing.T) {
	const user = "requirements"
	job := lab.NewNumPyJob(t)
	submit := func(t *testing.T, version string, options ...string) lab.Result {
		home := lab.Spark(t, version)
		vars := job.Configure(t, c.Vars(t, home))
		vars["HADOOP_USER_NAME"], vars["SPARK_SUBMIT_OPTS"] = user, strings.Join(lab.QuickJVM, " ")
		result := c.start(t, vars, slices.Concat(small(installed(home), "--requirements", job.Requirements), options, []string{job.Script})...).Wait()
		lab.Expect(t, result, 0)
		return result
	}
	var logs string
	for _, run := range []struct{ version, route string }{{lab.Newest(), "native"}, {lab.Releases()[0], "jvm"}} {
		t.Run("cluster mode/"+run.route, func(t *testing.T) {
			result := submit(t, run.version, "--route", run.route)
			job.Expect(t, c.driverOutput(t, result)+result.Stderr)
			logs += result.Stderr
		})
	}
	t.Run("client mode", func(t *testing.T) {
		result := submit(t, lab.Newest(), "--deploy-mode=client")
		job.Expect(t, result.Stdout+result.Stderr, "driver")
		logs += result.Stderr
	})
	uploads := slices.DeleteFunc(strings.Split(logs, "\n"), func(line string) bool {
		return !strings.Contains(line, "Uploading") || !strings.Contains(line, "firesteel-python-")
	})
	if cached := c.list(t, "/user/"+user+"/.firesteel-libs"); len(uploads) != 1 || len(cached) != 1 || strings.Count(logs, "Installing") != 1 {
		t.Errorf("the cache on HDFS has %v, after:\n%s", cached, logs)
	}
}
