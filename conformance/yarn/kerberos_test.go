package yarn

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// TestKerberos runs on a secure cluster whose HDFS is a nameservice with a standby.
func TestKerberos(t *testing.T) {
	c := startCluster(t, lab.HadoopOptions{Kerberos: true, Standby: true})
	home := lab.Spark(t, lab.Newest())
	anonymous := c.client(t, home, "")
	loggedIn := maps.Clone(anonymous)
	loggedIn["KRB5CCNAME"] = c.KDC.Login(t, "alice")
	keytab := []string{"--principal=bob@" + lab.Realm, "--keytab=" + c.KDC.Keytab(t, "bob")}

	// The containers have no ticket: only the delegation token lets them fetch their files.
	t.Run("ticket cache", func(t *testing.T) {
		result := c.start(t, loggedIn, slices.Concat(small(installed(home)), javaJob(t))...).Wait()
		lab.Expect(t, result, 0, "\t user: alice", "\t final status: SUCCEEDED")
		lab.Expect(t, lab.Result{Stdout: c.driverOutput(t, result)}, 0, "user alice\n"+javaResult)
		lab.Expect(t, c.start(t, loggedIn, "--status", idPattern.FindString(result.Stderr)).Wait(), 0, "(state: FINISHED)")
	})
	t.Run("keytab", func(t *testing.T) {
		home := lab.Spark(t, lab.Releases()[0])
		result := c.start(t, c.client(t, home, ""), slices.Concat(small(installed(home)), keytab, javaJob(t))...).Wait()
		lab.Expect(t, result, 0, "\t user: bob", "\t final status: SUCCEEDED")
		lab.Expect(t, lab.Result{Stdout: c.driverOutput(t, result)}, 0, "user bob\n"+javaResult)
	})
	t.Run("no ticket", func(t *testing.T) {
		result := c.start(t, anonymous, parked("--route=native")...).Wait()
		lab.Expect(t, result, 1, "kinit")
		if strings.Contains(result.Stderr, "Submitting") {
			t.Errorf("submitted without a ticket:\n%s", result.Stderr)
		}
	})

	const hive = "spark.hadoop.hive.metastore.uris=thrift://127.0.0.1:1"
	provider := lab.WriteFile(t, filepath.Join(t.TempDir(), "provider.jar"),
		zipOf(t, "META-INF/services/org.apache.spark.security.HadoopDelegationTokenProvider", "org.example.Provider"))
	for reason, options := range map[string][]string{
		"Hive token":     {"--conf", hive},
		"HBase token":    {"--conf=spark.hadoop.hbase.security.authentication=kerberos"},
		"Kafka token":    {"--conf=spark.kafka.clusters.main.auth.bootstrap.servers=127.0.0.1:1"},
		"KMS token":      {"--conf=spark.hadoop.hadoop.security.key.provider.path=kms://http@127.0.0.1:1/kms"},
		"timeline token": {"--conf=spark.hadoop.yarn.timeline-service.enabled=true", "--conf=spark.hadoop.yarn.timeline-service.http-authentication.type=kerberos"},
		"token provider": {"--jars", provider},
		"webhdfs":        {"--conf=spark.kerberos.access.hadoopFileSystems=webhdfs://127.0.0.1:1"},
		"privacy":        {"--conf=spark.hadoop.hadoop.rpc.protection=privacy"},
		"integrity":      {"--conf=spark.hadoop.hadoop.rpc.protection=integrity"},
	} {
		t.Run("refuses/"+reason, func(t *testing.T) { c.expectRoute(t, loggedIn, "jvm", reason, options...) })
	}
	t.Run("Hive needs no token", func(t *testing.T) {
		c.expectRoute(t, loggedIn, "native", "", "--conf", hive, "--conf=spark.security.credentials.hive.enabled=false")
		c.expectRoute(t, anonymous, "native", "", append(keytab, "--conf", hive)...)
	})
}
