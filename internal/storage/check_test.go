package storage_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// newFS takes Hadoop settings as key=value words.
func newFS(t *testing.T, release, settings string) *storage.FS {
	t.Helper()
	spark := map[string]string{"spark.hadoop.fs.s3a.endpoint": "http://127.0.0.1:1"}
	for _, setting := range strings.Fields(settings) {
		key, value, _ := strings.Cut(setting, "=")
		spark["spark.hadoop."+key] = value
	}
	host := &env.Host{Dir: t.TempDir(), Version: release, Vars: env.Vars{"KRB5_CONFIG": "absent", "KRB5CCNAME": "."}}
	conf, err := hadoop.Load(host, lab.Properties(host), spark)
	if err != nil {
		t.Fatal(err)
	}
	user, err := hadoop.NewUser(host, conf, "", "")
	if err != nil {
		t.Fatal(err)
	}
	return storage.New(host, conf, user)
}

func TestCheck(t *testing.T) {
	const (
		kerberos = "hadoop.security.authentication=kerberos "
		keys     = "fs.s3a.access.key=a fs.s3a.secret.key=b "
		provider = "dfs.client.failover.proxy.provider.ns=org.apache.hadoop.hdfs.server.namenode.ha."
		aes      = "dfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding "
	)
	for _, c := range []struct{ path, settings, refusal, err string }{
		{path: "/a"},
		{path: "hdfs://localhost:1/a", settings: "hadoop.rpc.protection=privacy dfs.data.transfer.protection=integrity"},
		{path: "hdfs://localhost:1/a", settings: kerberos + aes + "dfs.data.transfer.protection=PRIVACY,integrity"},
		{path: "s3a://b/a", settings: keys + "fs.s3a.committer.name=magic fs.s3a.connection.maximum=9 fs.s3a.acl.default="},

		{path: "gs://b/a", refusal: "gs:"},
		{path: "/a", settings: "fs.defaultFS=viewfs://c fs.viewfs.mounttable.c.linkNfly./a=file:/a,file:/b", refusal: "linkNfly"},
		{path: "hdfs://localhost:1/a", settings: "fs.hdfs.impl=my.FileSystem", refusal: "fs.hdfs.impl"},
		{path: "/a", settings: "fs.permissions.umask-mode=u=rwX", refusal: "umask-mode"},
		{path: "hdfs://ns/a", settings: provider + "IPFailoverProxyProvider", refusal: "IPFailoverProxyProvider"},
		{path: "hdfs://localhost:1/a", settings: "hadoop.rpc.socket.factory.class.default=my.Socks", refusal: "my.Socks"},
		{path: "hdfs://localhost:1/a", settings: "dfs.encrypt.data.transfer.cipher.suites=SM4/CTR/NoPadding", refusal: "cipher.suites"},
		{path: "s3a://b/a", refusal: "IAMInstanceCredentialsProvider"},
		{path: "s3a://b/a", settings: keys + "fs.s3a.aws.credentials.provider=my.SimpleAWSCredentialsProvider", refusal: "my.Simple"},
		{path: "s3a://b/a", settings: keys + "fs.s3a.encryption.algorithm=SSE-KMS", refusal: "fs.s3a.encryption.algorithm"},
		{path: "s3a://b/a", settings: keys + "fs.s3a.bucket.b.acl.default=Private", refusal: "fs.s3a.bucket.b.acl.default"},
		{path: "s3a://b/a", settings: keys + "hadoop.security.credential.provider.path=jceks://file/a", refusal: "provider.path"},

		{path: "viewfs://c/a", err: "fs.viewfs.mounttable.c.link."},
		{path: "hdfs:///a", err: "has no host"},
		{path: "file://tmp/a", err: "file:///tmp"},
		{path: "hdfs://ns/a", settings: provider + "ConfiguredFailoverProxyProvider", err: "dfs.ha.namenodes.ns"},
		{path: "hdfs://localhost:1/a", settings: "dfs.replication=three", err: `dfs.replication is "three"`},
		{path: "s3a://key:secret@b/a", err: "name of a bucket"},
		{path: "s3a://b/a", settings: "fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider", err: "none of the providers"},
	} {
		err := newFS(t, "4.1.0", c.settings).Check(storage.ParsePath(c.path))
		_, refused := errors.AsType[*diag.NeedsJVM](err)
		if want := c.refusal + c.err; (err != nil) != (want != "") || refused != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s with %s: got %v, want %q", c.path, c.settings, err, want)
		}
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		release, other string
		want           bool
	}{
		{"3.5.1", "hdfs:///a", true},
		{"3.5.1", "hdfs://LOCALHOST:1/a", true},
		{"3.5.1", "hdfs://127.0.0.1:1/a", false},
		{"4.0.0", "hdfs://127.0.0.1:1/a", true},
		{"4.0.0", "hdfs://localhost:2/a", false},
		{"4.0.0", "webhdfs://localhost:1/a", false},
	} {
		files := newFS(t, c.release, "fs.defaultFS=hdfs://localhost:1")
		if got := files.Same(t.Context(), storage.ParsePath(c.other), storage.ParsePath("b")); got != c.want {
			t.Errorf("%s on %s: got %v", c.other, c.release, got)
		}
	}
}

func TestGlobLimitsAlternatives(t *testing.T) {
	_, err := newFS(t, "4.1.0", "").Glob(t.Context(), storage.ParsePath(strings.Repeat("{a,b}", 40)))
	if err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}
