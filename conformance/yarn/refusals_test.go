package yarn

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// withFakeJava adds a java that only says what it was asked to run.
func withFakeJava(t *testing.T, vars env.Vars) env.Vars {
	vars = maps.Clone(vars)
	vars["JAVA_HOME"] = t.TempDir()
	lab.Must(t, os.Chmod(lab.WriteFile(t, filepath.Join(vars["JAVA_HOME"], "bin/java"), "#!/bin/sh\necho java \"$@\"\n"), 0o755))
	return vars
}

func (c *cluster) expectRoute(t *testing.T, vars env.Vars, route, reason string, options ...string) {
	t.Helper()
	result := c.start(t, withFakeJava(t, vars), parked(append(options, "--dry-run", "--json")...)...).Wait()
	lab.Expect(t, result, 0)
	var report struct{ Route, Reason string }
	lab.Must(t, json.Unmarshal([]byte(result.Stdout), &report))
	if report.Route != route || !strings.Contains(report.Reason, reason) {
		t.Errorf("route %s because %q, want %s because of %q", report.Route, report.Reason, route, reason)
	}
}

// TestRefusals needs no cluster: a refusal comes before anything is sent.
func TestRefusals(t *testing.T) {
	const nowhere = "127.0.0.1:1"
	c := &cluster{dir: writeFiles(t), Hadoop: &lab.Hadoop{
		ConfDir: lab.HadoopConf(t, map[string]string{"fs.defaultFS": "hdfs://" + nowhere, "yarn.resourcemanager.address": nowhere}),
	}}
	vars := c.client(t, lab.Spark(t, lab.Newest()), "")
	c.expectRoute(t, vars, "native", "")
	for reason, options := range map[string][]string{
		"object store":            {"--conf=spark.yarn.stagingDir=s3a://bucket/staging", "--conf=spark.hadoop.fs.s3a.endpoint=http://" + nowhere},
		"webhdfs":                 {"--files=webhdfs://" + nowhere + "/data.txt"},
		"wasbs":                   {"--conf=spark.yarn.archive=wasbs://data@" + nowhere + "/libs.zip"},
		"tokenConfRegex":          {"--conf=spark.yarn.am.tokenConfRegex=(?!fs).*"},
		"yarn.federation.enabled": {"--conf=spark.hadoop.yarn.federation.enabled=true"},
		"org.example.Finder": {
			"--conf=spark.hadoop.yarn.resourcemanager.ha.enabled=true", "--conf=spark.hadoop.yarn.client.failover-proxy-provider=org.example.Finder",
		},
	} {
		t.Run(reason, func(t *testing.T) {
			c.expectRoute(t, vars, "jvm", reason, options...)
			lab.Expect(t, c.start(t, vars, parked(append(options, "--route=native")...)...).Wait(), 1, reason)
		})
	}
	for name, test := range map[string]struct {
		options []string
		vars    env.Vars
	}{
		"keys that Spark never reads": {options: []string{"--conf=spark.yarn.executorEnv.X=1", "--conf=spark.yarn.heterogeneousExecutors.enabled=true"}},
		"proxy user":                  {options: []string{"--proxy-user=bob"}},
		"HADOOP_PROXY_USER":           {vars: env.Vars{"HADOOP_PROXY_USER": "bob"}},
		"SparkLauncher":               {vars: env.Vars{"_SPARK_LAUNCHER_PORT": "1", "_SPARK_LAUNCHER_SECRET": "secret"}},
		"vendors' options":            {vars: env.Vars{"SPARK_SUBMIT_OPTS": "-Dhdp.version=3.1.4.0-315 -DAWS_ACCOUNT_ID=1 -DEMR_CLUSTER_ID=j-1 -DEMR_RELEASE_LABEL=emr-7.1.0"}},
		"trust store and JAAS":        {vars: env.Vars{"SPARK_SUBMIT_OPTS": "-Djavax.net.ssl.trustStore=/etc/trust.jks -Djava.security.auth.login.config=/etc/jaas.conf"}},
		"two folders":                 {vars: env.Vars{"HADOOP_CONF_DIR": c.ConfDir + ":" + t.TempDir()}},
		// Kyuubi starts an engine with many settings and a proxy user.
		"Kyuubi": {options: []string{
			"--conf", "spark.hive.server2.thrift.resultset.default.fetch.size=1000", "--conf", "spark.kyuubi.engine.credentials=",
			"--conf", "spark.kyuubi.ha.namespace=/kyuubi_USER_SPARK_SQL/bob/default", "--conf", "spark.app.name=kyuubi_USER_SPARK_SQL_bob_default_5e0f",
			"--conf", "spark.yarn.maxAppAttempts=1", "--conf", "spark.yarn.tags=KYUUBI,5e0f", noWait, "--proxy-user", "bob",
		}},
	} {
		t.Run("native/"+name, func(t *testing.T) {
			vars := maps.Clone(vars)
			maps.Copy(vars, test.vars)
			c.expectRoute(t, vars, "native", "", test.options...)
		})
	}
}

// testZones covers what only the NameNode can tell of.
func (c *cluster) testZones(t *testing.T) {
	staging := func(zone string) string { return "--conf=spark.yarn.stagingDir=" + c.FS + "/" + zone }
	c.asUser(t, "encrypted", func(t *testing.T, vars env.Vars, user string) {
		lab.Expect(t, c.start(t, vars, parked(staging(user), "--route=native")...).Wait(), 1, "encrypt")
		lab.Expect(t, c.start(t, withFakeJava(t, vars), parked(staging(user))...).Wait(), 0, "java ", "org.apache.spark.deploy.SparkSubmit")
		c.expectStates(t, user)
		if entries := c.list(t, "/encrypted"); len(entries) > 0 {
			t.Errorf("left behind: %v", entries)
		}
	})
	c.asUser(t, "erasure-coded", func(t *testing.T, vars env.Vars, user string) {
		lab.Expect(t, c.start(t, vars, parked(staging(user), noWait)...).Wait(), 0)
		c.expectStates(t, user, "ACCEPTED")
	})
}
