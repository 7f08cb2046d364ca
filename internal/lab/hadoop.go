package lab

import (
	"cmp"
	"encoding/xml"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
)

// HadoopOptions choose the servers of a cluster. The zero value is a NameNode,
// a DataNode, a ResourceManager and a NodeManager with simple authentication.
type HadoopOptions struct {
	// Kerberos makes every server ask for tickets, of a KDC of their own unless KDC is set.
	Kerberos bool
	KDC      *KDC
	// Protection is "integrity" or "privacy", for RPC and blocks under Kerberos.
	Protection string
	// SPNEGO makes the web ports ask for tickets too.
	SPNEGO bool
	// Standby makes HDFS the nameservice "lab", whose first NameNode is a standby.
	Standby bool
	// StandbyManager makes two ResourceManagers that recover applications. The first is a standby.
	StandbyManager bool
	// DataNodes is their number, and 1 by default.
	DataNodes int
	// Zones adds the HDFS folders /erasure-coded and /encrypted.
	Zones bool
	// LogAggregation moves the logs of an application that has ended to /app-logs.
	LogAggregation bool
	// NoYARN leaves HDFS alone, and NoNodeManager a YARN that starts nothing.
	NoYARN, NoNodeManager bool
	// NoHDFS leaves YARN alone, with the local file system as the default.
	NoHDFS bool
	// Site overrides properties, for servers and clients alike.
	Site map[string]string
}

// Hadoop is a real cluster on loopback, with permissions and ACLs on. Its
// administrators are "hadoop" and the account that runs the tests, and "gateway"
// may act for anybody. Anyone may write under /user and /tmp.
// YARN has the queues "default" and "parked", which accepts
// applications and never starts them; the node label "ssd"; the resources
// yarn.io/gpu, yarn.io/fpga and "licence"; and priorities up to 10.
type Hadoop struct {
	// ConfDir is a HADOOP_CONF_DIR that holds Site.
	ConfDir string
	Site    map[string]string
	// FS is fs.defaultFS, and NameNode the active one's host:port.
	FS, NameNode string
	// ResourceManager is the host:port of the active one's RPC.
	ResourceManager string
	// ResourceManagerWeb and NodeManagerWeb are URLs without a path.
	ResourceManagerWeb, NodeManagerWeb string
	// LogDir holds APPLICATION/CONTAINER/stdout and stderr.
	LogDir string
	// KDC is nil without Kerberos.
	KDC *KDC

	// Daemons that were not asked for are missing.
	NameNodes, DataNodes, ResourceManagers []*Daemon
	NodeManager                            *Daemon

	dir, java, launcher, jars string
}

// StartHadoop starts a cluster, which stops when the test ends.
func StartHadoop(t testing.TB, options HadoopOptions) *Hadoop {
	t.Helper()
	h := &Hadoop{java: Need(t, "java", "install a JDK, release 17"), jars: MavenJars(t, "internal/lab/hadoopd/pom.xml"), dir: t.TempDir()}
	sources, err := filepath.Glob(filepath.Join(Root(), "internal/lab/hadoopd/*.java"))
	if err != nil {
		t.Fatal(err)
	}
	h.launcher = Jar(t, h.jars, sources...)
	h.configure(t, options)

	for i, d := range h.NameNodes {
		h.startDaemon(t, d, "namenode", h.nameNodeSite(i))
	}
	for i, d := range h.ResourceManagers {
		h.startDaemon(t, d, "resourcemanager", h.managerSite(i))
	}
	for i, d := range h.DataNodes {
		h.startDaemon(t, d, "datanode", h.dataNodeSite(i))
	}
	if h.NodeManager != nil {
		h.startDaemon(t, h.NodeManager, "nodemanager", map[string]string{})
	}
	if !options.NoHDFS {
		h.setUpHDFS(t, options)
	}
	if !options.NoYARN {
		h.setUpYARN(t)
	}
	return h
}

func (h *Hadoop) setUpHDFS(t testing.TB, options HadoopOptions) {
	t.Helper()
	for _, d := range slices.Concat(h.NameNodes, h.DataNodes) {
		d.Await(daemonUp)
	}
	active := h.NameNodes[len(h.NameNodes)-1]
	if options.Standby {
		h.activateNameNode(t, 1)
	}
	active.Tool(t, "Setup", "await-datanodes", strconv.Itoa(cmp.Or(options.DataNodes, 1)))
	active.Tool(t, "Setup", "folders")
	if options.Zones {
		active.Tool(t, "Setup", "zones")
	}
}

func (h *Hadoop) setUpYARN(t testing.TB) {
	t.Helper()
	for _, d := range h.ResourceManagers {
		d.Await(daemonUp)
	}
	active := h.ResourceManagers[len(h.ResourceManagers)-1]
	if len(h.ResourceManagers) > 1 {
		h.activateManager(t, 1)
	}
	active.Tool(t, "Setup", "labels")
	if h.NodeManager != nil {
		h.NodeManager.Await(daemonUp)
		active.Tool(t, "Setup", "await-nodemanager")
	}
}

func indexOf(daemons []*Daemon, address string) int {
	return slices.IndexFunc(daemons, func(d *Daemon) bool { return d.Address == address })
}

// FailOverHDFS kills the active NameNode, and makes the other one active.
func (h *Hadoop) FailOverHDFS(t testing.TB) {
	t.Helper()
	active := indexOf(h.NameNodes, h.NameNode)
	h.NameNodes[active].Kill()
	h.activateNameNode(t, 1-active)
}

func (h *Hadoop) activateNameNode(t testing.TB, i int) {
	t.Helper()
	h.NameNodes[i].Tool(t, "org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", memberID("nn", i))
	h.NameNode = h.NameNodes[i].Address
}

// FailOverYARN kills the active ResourceManager, and makes the other one active.
func (h *Hadoop) FailOverYARN(t testing.TB) {
	t.Helper()
	active := indexOf(h.ResourceManagers, h.ResourceManager)
	h.ResourceManagers[active].Kill()
	h.activateManager(t, 1-active)
}

func (h *Hadoop) activateManager(t testing.TB, i int) {
	t.Helper()
	d := h.ResourceManagers[i]
	d.Tool(t, "org.apache.hadoop.yarn.client.cli.RMAdminCLI", "-transitionToActive", "--forceactive", memberID("rm", i))
	h.ResourceManager, h.ResourceManagerWeb = d.Address, d.Web
}

// Shell runs `hdfs dfs` as the superuser, and returns its stdout.
func (h *Hadoop) Shell(t testing.TB, args ...string) string {
	t.Helper()
	return h.NameNodes[indexOf(h.NameNodes, h.NameNode)].Tool(t, "org.apache.hadoop.fs.FsShell", args...)
}

// Vars returns the environment of a client of this cluster. With Kerberos it
// has no ticket yet: see KDC.Login.
func (h *Hadoop) Vars(t testing.TB, sparkHome string) env.Vars {
	t.Helper()
	vars := Vars(t, sparkHome)
	vars["HADOOP_CONF_DIR"] = h.ConfDir
	if h.KDC != nil {
		vars["SPARK_SUBMIT_OPTS"] = "-Djava.security.krb5.conf=" + h.KDC.Conf
		vars["KRB5CCNAME"] = "FILE:" + filepath.Join(vars["HOME"], "no-tickets")
	}
	return vars
}

// Conf writes a HADOOP_CONF_DIR that holds Site with some changes.
func (h *Hadoop) Conf(t testing.TB, changes map[string]string) string {
	t.Helper()
	site := maps.Clone(h.Site)
	maps.Copy(site, changes)
	return HadoopConf(t, site)
}

// HadoopConf writes a HADOOP_CONF_DIR, with each property in its usual file.
func HadoopConf(t testing.TB, site map[string]string) string {
	t.Helper()
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	type configuration struct {
		Properties []property `xml:"property"`
	}
	files := map[string][]property{}
	for _, key := range slices.Sorted(maps.Keys(site)) {
		files[siteFile(key)] = append(files[siteFile(key)], property{key, site[key]})
	}
	dir := t.TempDir()
	for name, properties := range files {
		content, err := xml.MarshalIndent(configuration{properties}, "", "  ")
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func siteFile(key string) string {
	switch {
	case strings.HasPrefix(key, "yarn.scheduler.capacity."):
		return "capacity-scheduler.xml"
	case strings.HasPrefix(key, "yarn.resource-types"):
		return "resource-types.xml"
	case strings.HasPrefix(key, "yarn."):
		return "yarn-site.xml"
	case strings.HasPrefix(key, "dfs."):
		return "hdfs-site.xml"
	case strings.HasPrefix(key, "hive."):
		return "hive-site.xml"
	case strings.HasPrefix(key, "ssl.client."):
		return "ssl-client.xml"
	default:
		return "core-site.xml"
	}
}
