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
	must(t, os.Chmod(lab.WriteFile(t, filepath.Join(vars["JAVA_HOME"], "bin/java"), "#!/bin/sh\necho java \"$@\"\n"), 0o755))
	return vars
}

func (c *cluster) expectRoute(t *testing.T, vars env.Vars, route, reason string, options ...string) {
	t.Helper()
	result := c.start(t, withFakeJava(t, vars), parked(append(options, "--dry-run", "--json")...)...).Wait()
	lab.Expect(t, result, 0)
	var report struct{ Route, Reason string }
	must(t, json.Unmarshal([]byte(result.Stdout), &report))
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
		"--proxy-user":            {"--proxy-user=bob"},
		"spark.yarn.vendor.magic": {"--conf=spark.yarn.vendor.magic=on"},
		"viewfs":                  {"--conf=spark.hadoop.fs.defaultFS=viewfs://cluster"},
		"s3a":                     {"--conf=spark.yarn.stagingDir=s3a://bucket/staging", "--conf=spark.hadoop.fs.s3a.endpoint=http://" + nowhere},
		"webhdfs":                 {"--files=webhdfs://" + nowhere + "/data.txt"},
		"abfs":                    {"--conf=spark.yarn.archive=abfs://data@" + nowhere + "/libs.zip"},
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
	t.Run("SparkLauncher", func(t *testing.T) {
		vars := maps.Clone(vars)
		vars["_SPARK_LAUNCHER_PORT"], vars["_SPARK_LAUNCHER_SECRET"] = "1", "secret"
		c.expectRoute(t, vars, "jvm", "SparkLauncher")
	})
}

// testZones covers the refusals that only the NameNode can tell of.
func (c *cluster) testZones(t *testing.T) {
	for _, zone := range []string{"erasure-coded", "encrypted"} {
		c.asUser(t, zone, func(t *testing.T, vars env.Vars, user string) {
			staging := "--conf=spark.yarn.stagingDir=" + c.FS + "/" + zone
			lab.Expect(t, c.start(t, vars, parked(staging, "--route=native")...).Wait(), 1, zone)
			lab.Expect(t, c.start(t, withFakeJava(t, vars), parked(staging)...).Wait(), 0, "java ", "org.apache.spark.deploy.SparkSubmit")
			c.expectStates(t, user)
			if entries := c.list(t, "/"+zone); len(entries) > 0 {
				t.Errorf("left behind: %v", entries)
			}
		})
	}
}
