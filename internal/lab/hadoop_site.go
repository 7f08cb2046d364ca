package lab

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func hadoopAddress(t testing.TB) string { return "localhost:" + strconv.Itoa(FreePort(t)) }

func (h *Hadoop) configureHDFS(t testing.TB, dir string, options HadoopOptions) {
	h.NameNode = hadoopAddress(t)
	h.FS = "hdfs://" + h.NameNode
	maps.Copy(h.Site, map[string]string{
		"hadoop.tmp.dir":                                   dir,
		"hadoop.security.group.mapping":                    "org.apache.hadoop.security.NullGroupsMapping",
		"hadoop.http.authentication.signature.secret.file": WriteFile(t, filepath.Join(dir, "secret"), "lab"),
		"dfs.replication":                                  "1",
		"dfs.namenode.http-address":                        "localhost:0",
		"dfs.namenode.fs-limits.min-block-size":            "0",
		"dfs.namenode.redundancy.considerLoad":             "false",
		"dfs.namenode.safemode.extension":                  "0",
		"dfs.datanode.hostname":                            "localhost",
		"dfs.datanode.address":                             "localhost:0",
		"dfs.datanode.ipc.address":                         "localhost:0",
		"dfs.datanode.http.address":                        "localhost:0",
		"dfs.block.scanner.volume.bytes.per.second":        "0",
	})
	if options.Standby {
		h.FS = "hdfs://lab"
		maps.Copy(h.Site, map[string]string{
			"dfs.nameservices":                       "lab",
			"dfs.ha.namenodes.lab":                   "nn1,nn2",
			"dfs.namenode.rpc-address.lab.nn1":       hadoopAddress(t),
			"dfs.namenode.rpc-address.lab.nn2":       h.NameNode,
			"dfs.namenode.http-address.lab.nn1":      hadoopAddress(t),
			"dfs.namenode.http-address.lab.nn2":      hadoopAddress(t),
			"dfs.namenode.shared.edits.dir":          "file://" + filepath.Join(dir, "edits"),
			"dfs.client.failover.proxy.provider.lab": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		})
	}
	if options.Zones {
		h.Site["hadoop.security.key.provider.path"] = "jceks://file" + filepath.Join(dir, "keys.jceks")
	}
	h.Site["fs.defaultFS"] = h.FS
}

func (h *Hadoop) configureYARN(t testing.TB, dir, java string) {
	java, err := filepath.EvalSymlinks(java)
	if err != nil {
		t.Fatal(err)
	}
	javaHome := os.Getenv("JAVA_HOME")
	if javaHome == "" {
		javaHome = filepath.Dir(filepath.Dir(java))
	}
	managerWeb, nodeWeb := hadoopAddress(t), hadoopAddress(t)
	h.ResourceManager = hadoopAddress(t)
	h.ResourceManagerWeb, h.NodeManagerWeb = "http://"+managerWeb, "http://"+nodeWeb
	h.LogDir = filepath.Join(dir, "logs")
	const queues = "yarn.scheduler.capacity."
	maps.Copy(h.Site, map[string]string{
		"yarn.resourcemanager.hostname":                           "localhost",
		"yarn.resourcemanager.address":                            h.ResourceManager,
		"yarn.resourcemanager.scheduler.address":                  hadoopAddress(t),
		"yarn.resourcemanager.resource-tracker.address":           hadoopAddress(t),
		"yarn.resourcemanager.admin.address":                      hadoopAddress(t),
		"yarn.resourcemanager.webapp.address":                     managerWeb,
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
		"yarn.cluster.max-application-priority":                   "10",
		"yarn.node-labels.enabled":                                "true",
		"yarn.node-labels.fs-store.root-dir":                      "file://" + filepath.Join(dir, "labels"),
		"yarn.resource-types":                                     "yarn.io/gpu,yarn.io/fpga,licence",
		"yarn.scheduler.minimum-allocation-mb":                    "128",

		queues + "maximum-am-resource-percent":      "1",
		queues + "resource-calculator":              "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
		queues + "maximum-applications":             "100000",
		queues + "root.queues":                      "default,parked",
		queues + "root.default.capacity":            "100",
		queues + "root.parked.capacity":             "0",
		queues + "root.parked.maximum-capacity":     "0",
		queues + "root.parked.maximum-applications": "100000",
		queues + "root.parked.user-limit-factor":    "-1",

		"yarn.nodemanager.hostname":                                                     "localhost",
		"yarn.nodemanager.localizer.address":                                            hadoopAddress(t),
		"yarn.nodemanager.webapp.address":                                               nodeWeb,
		"yarn.nodemanager.log-dirs":                                                     h.LogDir,
		"yarn.nodemanager.resource.memory-mb":                                           "8192",
		"yarn.nodemanager.resource.cpu-vcores":                                          "32",
		"yarn.nodemanager.resource-type.yarn.io/gpu":                                    "4",
		"yarn.nodemanager.resource-type.yarn.io/fpga":                                   "4",
		"yarn.nodemanager.resource-type.licence":                                        "4",
		"yarn.nodemanager.container-monitor.enabled":                                    "false",
		"yarn.nodemanager.resource-monitor.interval-ms":                                 "0",
		"yarn.nodemanager.pmem-check-enabled":                                           "false",
		"yarn.nodemanager.vmem-check-enabled":                                           "false",
		"yarn.nodemanager.disk-health-checker.enable":                                   "false",
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
		"yarn.nodemanager.admin-env":                                                    "SPARK_LOCAL_IP=127.0.0.1,SPARK_LOCAL_HOSTNAME=localhost",
		"yarn.nodemanager.admin-env.JAVA_HOME":                                          javaHome,
		"yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS":                                  "-XX:TieredStopAtLevel=1 -XX:-UsePerfData",
		"yarn.nodemanager.log-container-debug-info.enabled":                             "false",
	})
}

// configureKerberos gives all servers one principal, since they share a JVM's login.
func (h *Hadoop) configureKerberos(t testing.TB) {
	keytab := h.KDC.Keytab(t, "hadoop/localhost", "HTTP/localhost")
	const principal = "hadoop/_HOST@" + Realm
	maps.Copy(h.Site, map[string]string{
		"hadoop.security.authentication":            "kerberos",
		"ignore.secure.ports.for.testing":           "true",
		"dfs.block.access.token.enable":             "true",
		"dfs.data.transfer.protection":              "authentication",
		"dfs.namenode.kerberos.principal":           principal,
		"dfs.namenode.keytab.file":                  keytab,
		"dfs.datanode.kerberos.principal":           principal,
		"dfs.datanode.keytab.file":                  keytab,
		"dfs.web.authentication.kerberos.principal": "HTTP/localhost@" + Realm,
		"dfs.web.authentication.kerberos.keytab":    keytab,
		"yarn.resourcemanager.principal":            principal,
		"yarn.resourcemanager.keytab":               keytab,
		"yarn.nodemanager.principal":                principal,
		"yarn.nodemanager.keytab":                   keytab,
	})
	h.Site["yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS"] += " -Djava.security.krb5.conf=" + h.KDC.Conf
}
