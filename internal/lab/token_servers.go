package lab

import (
	"maps"
	"net"
	"path/filepath"
	"slices"
	"testing"
)

// A TokenServer is a real, Kerberized server that issues delegation tokens, in
// a JVM of its own. It lets "gateway" and "hadoop" act for anybody. The
// functions that start one return at once: call Ready before the first use.
type TokenServer struct {
	*Process
	// Address is its host:port.
	Address string
	// Site holds what its clients need to know, and ConfDir the same in files.
	Site    map[string]string
	ConfDir string
}

// Ready waits until the server takes connections.
func (s *TokenServer) Ready(t testing.TB) *TokenServer {
	t.Helper()
	Eventually(t, s.Address, func() bool {
		select {
		case <-s.done:
			t.Fatalf("the server for %s ended:\n%s", s.Address, s.Output())
		default:
		}
		conn, err := net.Dial("tcp", s.Address)
		return err == nil && conn.Close() == nil
	})
	return s
}

// start runs a main class with the site files in conf.
func (s *TokenServer) start(t testing.TB, kdc *KDC, conf, classPath string, main ...string) *TokenServer {
	t.Helper()
	s.ConfDir = HadoopConf(t, s.Site)
	logging := WriteFile(t, filepath.Join(conf, "kms-log4j.properties"), serverLogging)
	args := append(slices.Clone(QuickJVM), "-Xmx400m", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir="+t.TempDir(),
		"-Djava.security.krb5.conf="+kdc.Conf, "-Dlog4j.configuration=file:"+logging, "-Dkms.config.dir="+conf, "-cp", conf+":"+classPath)
	s.Process = Start(t, Command(Vars(t, ""), Need(t, "java", "install a JDK, release 17"), append(args, main...)...))
	return s
}

// serverConf writes a server's site files. proxyPrefix starts its keys for proxy users.
func serverConf(t testing.TB, proxyPrefix string, sites ...map[string]string) string {
	t.Helper()
	all := map[string]string{
		"hadoop.security.authentication": "kerberos",
		"hadoop.security.group.mapping":  "org.apache.hadoop.security.NullGroupsMapping",
		"hadoop.tmp.dir":                 t.TempDir(),
	}
	for _, key := range []string{"gateway.hosts", "gateway.users", "hadoop.hosts", "hadoop.users"} {
		all[proxyPrefix+"proxyuser."+key] = "*"
	}
	for _, site := range sites {
		maps.Copy(all, site)
	}
	return HadoopConf(t, all)
}

const (
	tokenServersPOM = "internal/lab/tokend/pom.xml"
	webPrincipal    = "HTTP/localhost@" + Realm
)

// StartKMS starts Hadoop's key management server, on https. Site names it as
// the key provider, and has the trust store for ssl-client.xml.
func StartKMS(t testing.TB, kdc *KDC) *TokenServer {
	t.Helper()
	const password = "lab-store-password"
	dir, s := t.TempDir(), &TokenServer{Address: hadoopAddress(t)}
	keys := filepath.Join(dir, "server.p12")
	keytool(t, "-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost", "-ext", "san=dns:localhost", "-keystore", keys, "-storepass", password)
	s.Site = map[string]string{
		"hadoop.security.key.provider.path": "kms://https@" + s.Address + "/kms",
		"ssl.client.truststore.location":    TrustStore(t, "JKS", password, []byte(keytool(t, "-exportcert", "-rfc", "-keystore", keys, "-storepass", password))),
		"ssl.client.truststore.password":    password,
	}
	host, port, _ := net.SplitHostPort(s.Address)
	conf := serverConf(t, "hadoop.kms.", map[string]string{
		"hadoop.kms.http.host":                          host,
		"hadoop.kms.http.port":                          port,
		"hadoop.kms.ssl.enabled":                        "true",
		"hadoop.kms.key.provider.uri":                   "jceks://file" + filepath.Join(dir, "keys.jceks"),
		"hadoop.kms.authentication.type":                "kerberos",
		"hadoop.kms.authentication.kerberos.principal":  webPrincipal,
		"hadoop.kms.authentication.kerberos.keytab":     kdc.Keytab(t, "HTTP/localhost"),
		"hadoop.kms.authentication.kerberos.name.rules": "DEFAULT",
		"ssl.server.keystore.location":                  keys,
		"ssl.server.keystore.password":                  password,
		"default.key.acl.MANAGEMENT":                    "*",
		"default.key.acl.GENERATE_EEK":                  "*",
		"default.key.acl.DECRYPT_EEK":                   "*",
		"default.key.acl.READ":                          "*",
	})
	// Each of its files may hold the others' keys too.
	for _, name := range []string{"kms-site.xml", "kms-acls.xml", "ssl-server.xml"} {
		WriteFile(t, filepath.Join(conf, name), ReadFile(t, filepath.Join(conf, "core-site.xml")))
	}
	return s.start(t, kdc, conf, MavenJars(t, tokenServersPOM), "org.apache.hadoop.crypto.key.kms.server.KMSWebServer")
}

// StartTimeline starts YARN's timeline server of version 1, with SPNEGO.
func StartTimeline(t testing.TB, kdc *KDC) *TokenServer {
	t.Helper()
	const prefix = "yarn.timeline-service."
	s := &TokenServer{Address: hadoopAddress(t)}
	s.Site = map[string]string{prefix + "enabled": "true", prefix + "webapp.address": s.Address, prefix + "http-authentication.type": "kerberos"}
	keytab := kdc.Keytab(t, "hadoop/localhost", "HTTP/localhost")
	conf := serverConf(t, prefix+"http-authentication.", s.Site, map[string]string{
		prefix + "address":     hadoopAddress(t),
		prefix + "store-class": "org.apache.hadoop.yarn.server.timeline.MemoryTimelineStore",
		prefix + "principal":   "hadoop/localhost@" + Realm,
		prefix + "keytab":      keytab,
		prefix + "http-authentication.kerberos.principal": webPrincipal,
		prefix + "http-authentication.kerberos.keytab":    keytab,
	})
	return s.start(t, kdc, conf, MavenJars(t, tokenServersPOM), "org.apache.hadoop.yarn.server.applicationhistoryservice.ApplicationHistoryServer")
}

// StartHive starts the metastore that is among a Spark's jars, with the table
// default.people (name string, age int). protection is its hadoop.rpc.protection.
func StartHive(t testing.TB, kdc *KDC, sparkHome, protection string) *TokenServer {
	t.Helper()
	s := &TokenServer{Address: hadoopAddress(t)}
	client := map[string]string{"hive.metastore.sasl.enabled": "true", "hive.metastore.kerberos.principal": "hive/_HOST@" + Realm}
	s.Site = maps.Clone(client)
	s.Site["hive.metastore.uris"] = "thrift://" + s.Address
	conf := serverConf(t, "hadoop.", client, map[string]string{
		"hadoop.rpc.protection":               protection,
		"hive.metastore.kerberos.principal":   "hive/localhost@" + Realm,
		"hive.metastore.kerberos.keytab.file": kdc.Keytab(t, "hive/localhost"),
		"hive.metastore.warehouse.dir":        "file://" + t.TempDir(),
		"hive.metastore.schema.verification":  "false",
		"hive.metastore.server.min.threads":   "2",
	})
	jars := sparkHome + "/jars/*"
	_, port, _ := net.SplitHostPort(s.Address)
	return s.start(t, kdc, conf, Jar(t, jars, filepath.Join(Root(), "internal/lab/metastored/Metastore.java"))+":"+jars,
		"-Djavax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true", "-Ddatanucleus.schema.autoCreateAll=true", "Metastore", port)
}
