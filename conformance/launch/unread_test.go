package launch

import (
	"slices"
	"testing"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/cli/lint"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/release"
)

func TestKeysRead(t *testing.T) {
	read := []string{
		"spark.yarn.queue", "spark.yarn.isPython", "spark.yarn.appMasterEnv.X", "spark.yarn.security.credentials.hive.enabled", "spark.yarn.jar",
		"spark.kubernetes.driver.label.a", "spark.kubernetes.authenticate.driver.oauthToken", "spark.kubernetes.submitInDriver", "spark.other",
	}
	unread := []string{"spark.yarn.executorEnv.X", "spark.kubernetes.driver.limit.memory", "spark.kubernetes.executor.instances", "spark.yarn.queu"}
	for _, version := range lab.Ends() {
		jars := lab.Spark(t, version) + "/jars"
		if got := release.KeysRead(jars, slices.Concat(unread, read)); !slices.Equal(got, read) {
			t.Errorf("%s reads %q, want %q", version, got, read)
		}
		host := &env.Host{Dir: t.TempDir(), Home: lab.Spark(t, version), Version: version, Vars: env.Vars{"HADOOP_CONF_DIR": "."}}
		a, _ := args.Parse(host, []string{"--master", "yarn", "-c", "spark.yarn.no.such.thing=1", "-c", "spark.yarn.queue=q", "job.py"})
		if hints := lint.Find(a); !slices.Equal(hints, []string{"Spark " + version + " does not read spark.yarn.no.such.thing (--conf), so it has no effect"}) {
			t.Errorf("%s: the hints are %q", version, hints)
		}
		got := release.KeysRead(jars, []string{"spark.kubernetes.driver.pod.excludedFeatureSteps"})
		if len(got) == 1 != release.PodExcludedSteps.In(version) {
			t.Errorf("%s reads %q", version, got)
		}
	}
	if got := release.KeysRead(t.TempDir(), unread); !slices.Equal(got, unread) {
		t.Errorf("without jars: got %q, want every key", got)
	}
}
