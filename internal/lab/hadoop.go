package lab

import (
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
)

// HadoopOptions choose the servers of a cluster. The zero value is a NameNode,
// a DataNode, a ResourceManager and a NodeManager with simple authentication.
type HadoopOptions struct {
	// Kerberos starts a KDC too, and makes every server ask for tickets.
	Kerberos bool
	// Standby makes HDFS the nameservice "lab", whose first NameNode is a standby.
	Standby bool
	// Zones adds the HDFS folders /erasure-coded and /encrypted.
	Zones bool
	// NoYARN leaves HDFS alone, and NoNodeManager a YARN that starts nothing.
	NoYARN, NoNodeManager bool
	// Site overrides properties, for servers and clients alike.
	Site map[string]string
}

// Hadoop is a real cluster on loopback. Anyone may write under /user and /tmp.
// YARN has the queues "default" and "parked", which accepts applications and
// never starts them; the node label "ssd"; the resources yarn.io/gpu,
// yarn.io/fpga and "licence"; and priorities up to 10.
type Hadoop struct {
	// ConfDir is a HADOOP_CONF_DIR that holds Site.
	ConfDir string
	Site    map[string]string
	// FS is fs.defaultFS, and NameNode the active one's host:port.
	FS, NameNode string
	// ResourceManager is the host:port of its RPC.
	ResourceManager string
	// ResourceManagerWeb and NodeManagerWeb are URLs without a path. With
	// Kerberos the NodeManager serves no logs, for lack of Hadoop's native library.
	ResourceManagerWeb, NodeManagerWeb string
	// LogDir holds APPLICATION/CONTAINER/stdout and stderr.
	LogDir string
	// KDC is nil without Kerberos.
	KDC     *KDC
	Process *Process
}

// StartHadoop starts a cluster, which stops when the test ends.
func StartHadoop(t testing.TB, options HadoopOptions) *Hadoop {
	t.Helper()
	java := Need(t, "java", "install a JDK, release 17")
	jars := hadoopJars(t)
	servers := Jar(t, jars, filepath.Join(Root(), "internal/lab/hadoopd/Cluster.java"))

	dir := t.TempDir()
	h := &Hadoop{Site: map[string]string{}}
	h.configureHDFS(t, dir, options)
	h.configureYARN(t, dir, java)
	if options.Kerberos {
		h.KDC = StartKDC(t)
		h.configureKerberos(t)
	}
	maps.Copy(h.Site, options.Site)
	h.ConfDir = h.Conf(t, nil)

	args := append(slices.Clone(QuickJVM), "-Xmx700m", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir="+dir,
		"-Dlog4j.configuration=file:"+WriteFile(t, filepath.Join(dir, "log4j.properties"), serverLogging))
	if h.KDC != nil {
		args = append(args, "-Djava.security.krb5.conf="+h.KDC.Conf)
	}
	args = append(args, "-cp", h.ConfDir+":"+servers+":"+jars, "Cluster")
	cmd := Command(Vars(t, ""), java, append(args, options.parts()...)...)
	cmd.Dir = dir
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	h.Process = Start(t, cmd)
	h.Process.Await("cluster is up")
	t.Cleanup(func() {
		stdin.Close()
		h.Process.Wait()
	})
	return h
}

const serverLogging = `log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{HH:mm:ss.SSS} %p %c{1}: %m%n
`

func (o HadoopOptions) parts() []string {
	var parts []string
	for part, wanted := range map[string]bool{
		"standby":         o.Standby,
		"zones":           o.Zones,
		"resourcemanager": !o.NoYARN,
		"nodemanager":     !o.NoYARN && !o.NoNodeManager,
	} {
		if wanted {
			parts = append(parts, part)
		}
	}
	return parts
}

// hadoopJars returns the class path of the servers.
func hadoopJars(t testing.TB) string {
	t.Helper()
	mvn := Need(t, "mvn", "install Apache Maven")
	pom := filepath.Join(Root(), "internal/lab/hadoopd/pom.xml")
	sum := sha256.Sum256([]byte(ReadFile(t, pom)))
	dir := Tool(t, fmt.Sprintf("hadoop-%x", sum[:4]), func(dir string) error {
		return Exec(mvn, "-q", "-B", "-f", WriteFile(t, filepath.Join(dir, "pom.xml"), ReadFile(t, pom)),
			"org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies", "-DoutputDirectory="+dir)
	})
	jars, err := filepath.Glob(filepath.Join(dir, "*.jar"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(jars, ":")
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
	default:
		return "core-site.xml"
	}
}
