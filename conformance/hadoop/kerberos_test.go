package hadoop_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

func TestKerberos(t *testing.T) {
	t.Parallel()
	h := lab.StartHadoop(t, lab.HadoopOptions{NoYARN: true, Kerberos: true, Site: properties{"dfs.blocksize": "8m"}})
	alice := properties{"KRB5CCNAME": h.KDC.Login(t, "alice"), "HADOOP_USER_NAME": "ignored"}
	home := client(t, h, alice, nil)

	t.Run("ticket cache", func(t *testing.T) { contract(t, home.FS, home.Path) })
	t.Run("keytab", func(t *testing.T) {
		host := bareHost(t)
		host.Vars = h.Vars(t, "")
		keytab := h.KDC.Keytab(t, "other", "etl/localhost")
		for _, principal := range []string{"etl/localhost", "etl/localhost@" + lab.Realm} {
			files := connect(t, host, properties{"spark.kerberos.principal": principal, "spark.kerberos.keytab": keytab})
			f := folder{files, storage.Path{}}
			check(t, f.put(t.Context(), "mine", "text"))
			if info := must(f.Stat(t.Context(), f.Join("mine")))(t); info.Owner != "etl" || info.Path.Path != "/user/etl/mine" {
				t.Errorf("got %+v", info)
			}
		}
		_, err := hadoop.NewUser(host, must(hadoop.Load(host, lab.Properties(host), nil))(t), "nobody", keytab)
		wantError(t, err, "has no key for nobody@"+lab.Realm)
	})
	t.Run("a distribution's krb5.conf", func(t *testing.T) {
		dir := t.TempDir()
		lab.WriteFile(t, filepath.Join(dir, "conf.d", "lab.conf"), strings.ReplaceAll(lab.ReadFile(t, h.KDC.Conf), "udp_preference_limit", "#"))
		lab.WriteFile(t, filepath.Join(dir, "conf.d", "lab.conf.rpmsave"), "[broken]\nline\n")
		krb5 := lab.WriteFile(t, filepath.Join(dir, "krb5.conf"), "\uFEFFincludedir "+dir+"/conf.d\r\n\r\n[libdefaults]\r\n\tticket_lifetime = 1d\r\n"+
			"\tpermitted_enctypes = aes256-cts-hmac-sha1-96, rc4-hmac\r\n\tv4_name_convert = {\r\n\t\thost = {\r\n\t\t\trcmd = host\r\n\t\t}\r\n\t}\r\n[realms]\r\n")
		vars := maps.Clone(alice)
		vars["SPARK_SUBMIT_OPTS"], vars["KRB5_CONFIG"] = "", krb5
		check(t, client(t, h, vars, nil).put(t.Context(), "included", "text"))
	})
	t.Run("the NameNode by its address", func(t *testing.T) {
		if hadoop.CanonicalHost(t.Context(), "127.0.0.1") != "localhost" {
			t.Skip("127.0.0.1 is not called localhost here")
		}
		f := client(t, h, alice, properties{"fs.defaultFS": strings.Replace(h.FS, "localhost", "127.0.0.1", 1)})
		check(t, f.put(t.Context(), "by-address", "text"))
	})
	t.Run("Hadoop reads with our token", func(t *testing.T) { readWithToken(t, h, home) })
	t.Run("a ticket runs out", func(t *testing.T) { outliveTicket(t, h, alice["KRB5CCNAME"]) })
	t.Run("rejections", func(t *testing.T) { rejections(t, h, alice) })
}

func readWithToken(t *testing.T, h *lab.Hadoop, home folder) {
	check(t, home.put(t.Context(), "shared", "read with a token"))
	tokens := must(home.Tokens(t.Context(), "hadoop", home.Path, home.Default(), storage.ParsePath("file:/")))(t)
	if len(tokens) != 1 || tokens[0].Kind != "HDFS_DELEGATION_TOKEN" {
		t.Fatalf("got %d tokens", len(tokens))
	}
	host := newHost(t, lab.Newest())
	host.Vars = h.Vars(t, host.Home)
	host.Vars["HADOOP_TOKEN_FILE_LOCATION"] = lab.WriteFile(t, filepath.Join(t.TempDir(), "tokens"), string(hadoop.Credentials{}.With(tokens...).Bytes()))
	answer := ask(t, host, "read", question(t, properties{"path": home.Join("shared").String()}))[0]
	info := must(home.Stat(t.Context(), home.Join("shared")))(t)
	if want := fmt.Sprintf("alice rw-r--r-- %d %d", info.Size, info.ModTime.UnixMilli()); answer["content"] != "read with a token" || answer["status"] != want {
		t.Errorf("Hadoop has %v, want the status %s", answer, want)
	}
	_, err := hadoop.NewUser(host, must(hadoop.Load(host, lab.Properties(host), nil))(t), "", "")
	wantRefusal(t, err, "delegation tokens")
}

func outliveTicket(t *testing.T, h *lab.Hadoop, freshCache string) {
	var f folder
	var vars properties
	lab.Eventually(t, "a login with a short ticket", func() bool {
		vars = properties{"KRB5CCNAME": h.KDC.Login(t, "alice", "-l", "3s")}
		f = client(t, h, vars, nil)
		return f.Name() == "alice"
	})
	lab.Eventually(t, "the ticket to expire", func() bool { return client(t, h, vars, nil).Name() != "alice" })
	wantError(t, f.put(t.Context(), "late", "text"), "expired at")
	lab.WriteFile(t, strings.TrimPrefix(vars["KRB5CCNAME"], "FILE:"), lab.ReadFile(t, strings.TrimPrefix(freshCache, "FILE:")))
	check(t, f.put(t.Context(), "late", "text"))
}

func rejections(t *testing.T, h *lab.Hadoop, alice properties) {
	cache := lab.ReadFile(t, strings.TrimPrefix(alice["KRB5CCNAME"], "FILE:"))
	cut := lab.WriteFile(t, filepath.Join(t.TempDir(), "cut"), cache[:len(cache)/2])
	for text, c := range map[string]struct{ vars, changes properties }{
		"no-tickets: no such file":             {},
		"is not a ticket cache":                {vars: properties{"KRB5CCNAME": cut}},
		"SIMPLE authentication is not enabled": {changes: properties{"hadoop.security.authentication": "simple"}},
		"expects nn/localhost":                 {alice, properties{"dfs.namenode.kerberos.principal": "nn/_HOST@" + lab.Realm}},
		"names no principal":                   {alice, properties{"dfs.namenode.kerberos.principal": ""}},
	} {
		f := client(t, h, c.vars, c.changes)
		_, err := f.Stat(t.Context(), f.Path)
		wantError(t, err, text)
		if !errors.Is(err, rpc.ErrAuth) || !errors.Is(err, rpc.ErrNotSent) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v is of the wrong kind", err)
		}
		if c.changes == nil && !strings.Contains(strings.Join(diag.Hints(err), ""), "kinit") {
			t.Errorf("%v has no hint to run kinit", err)
		}
	}
	// The DataNode offers only authentication.
	f := client(t, h, alice, properties{"dfs.data.transfer.protection": "privacy", "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding"})
	wantError(t, f.put(t.Context(), "in-clear", "secret"), "data protection")
	f.wantGone(t, "in-clear")
}

// The DataNodes of these clusters accept nothing in clear.
func TestEncryptedTransfer(t *testing.T) {
	t.Parallel()
	for key, value := range (properties{"dfs.data.transfer.protection": "privacy", "dfs.encrypt.data.transfer": "true"}) {
		t.Run(key, func(t *testing.T) {
			h := lab.StartHadoop(t, lab.HadoopOptions{NoYARN: true, Kerberos: true, Standby: value == "true", Site: properties{
				key: value, "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding", "dfs.blocksize": "8m",
			}})
			home := client(t, h, properties{"KRB5CCNAME": h.KDC.Login(t, "alice")}, nil)
			largeContract(t, home)
			readWithToken(t, h, home)
		})
	}
}

func TestKeyServerIsRefused(t *testing.T) {
	t.Parallel()
	const key = "hadoop.security.key.provider.path"
	h := lab.StartHadoop(t, lab.HadoopOptions{NoYARN: true, Kerberos: true, Site: properties{key: "kms://http@127.0.0.1:1/kms"}})
	f := client(t, h, properties{"KRB5CCNAME": h.KDC.Login(t, "alice")}, properties{key: ""})
	wantRefusal(t, f.CheckWrite(t.Context(), f.Path), "key server")
	_, err := f.Tokens(t.Context(), "hadoop", f.Path)
	wantRefusal(t, err, "key server")
}

func TestServerThatWantsPrivacyGetsNothing(t *testing.T) {
	t.Parallel()
	h := lab.StartHadoop(t, lab.HadoopOptions{NoYARN: true, Kerberos: true, Site: properties{"hadoop.rpc.protection": "privacy"}})
	alice := properties{"KRB5CCNAME": h.KDC.Login(t, "alice")}
	wantRefusal(t, client(t, h, alice, nil).put(t.Context(), "a", ""), "hadoop.rpc.protection")
	err := client(t, h, alice, properties{"hadoop.rpc.protection": "authentication"}).put(t.Context(), "a", "")
	if wantError(t, err, "asks for integrity or privacy"); !errors.Is(err, rpc.ErrNotSent) {
		t.Errorf("%v may have been sent", err)
	}
}
