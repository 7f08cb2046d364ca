package hadoop_test

import (
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A login is all that decides who a client is.
type login struct {
	hadoop.Identity
	// vars change the environment, and site the cluster's site files.
	vars, site properties
	// address is the NameNode's, if it is not the active one's own.
	address string
	// release is Spark's, if it is not the newest.
	release string
}

func (l login) host(t *testing.T, h *lab.Hadoop) *env.Host {
	t.Helper()
	if l.release == "" {
		l.release = lab.Newest()
	}
	host := newHost(t, l.release)
	host.Vars = h.Vars(t, host.Home)
	host.Vars["HADOOP_CONF_DIR"], host.Vars["FIRESTEEL_CACHE_DIR"] = h.Conf(t, l.site), filepath.Join(h.ConfDir, "cache")
	maps.Copy(host.Vars, l.vars)
	return host
}

// question asks the oracle to log in likewise.
func (l login) question() properties {
	q := properties{"principal": l.Principal, "keytab": l.Keytab, "proxy": l.ProxyUser}
	maps.DeleteFunc(q, func(_, value string) bool { return value == "" })
	return q
}

// nameNode is a connection to a NameNode, with no file system in between.
type nameNode struct {
	*rpc.Conn
	user *hadoop.User
}

func (l login) dial(t *testing.T, h *lab.Hadoop) nameNode {
	t.Helper()
	host := l.host(t, h)
	conf := must(hadoop.Load(host, lab.Properties(host), nil))(t)
	user := must(hadoop.LogIn(host, conf, l.Identity))(t)
	if l.address == "" {
		l.address = h.NameNode
	}
	conn := rpc.New(conf, user, rpc.Server{
		Address: l.address, Protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol",
		PrincipalKey: "dfs.namenode.kerberos.principal", TokenKind: "HDFS_DELEGATION_TOKEN", TokenService: "ha-hdfs:lab",
	})
	t.Cleanup(func() {
		conn.Close()
		user.Close()
	})
	return nameNode{conn, user}
}

// owner makes a folder, and returns whom the NameNode took the client for.
func (n nameNode) owner(t *testing.T) (string, error) {
	const source, permission, createParent, status, owner = 1, 2, 3, 1, 5
	path := wire.Message(nil).Text(source, "/tmp/private-"+rand.Text())
	if _, err := n.Call(t.Context(), "mkdirs", path.Bytes(permission, wire.Message(nil).Int(1, 0o755)).Bool(createParent, true)); err != nil {
		return "", err
	}
	reply, err := n.Call(t.Context(), "getFileInfo", path)
	return wire.Parse(reply).Message(status).Text(owner), err
}

func (n nameNode) wantOwner(t *testing.T, want string) {
	t.Helper()
	if got, err := n.owner(t); got != want || err != nil {
		t.Errorf("the NameNode saw %q, %v; want %s", got, err, want)
	}
}

func (n nameNode) wantDenied(t *testing.T, text string) error {
	t.Helper()
	_, err := n.owner(t)
	if wantError(t, err, text); !errors.Is(err, rpc.ErrAuth) || !errors.Is(err, rpc.ErrNotSent) {
		t.Errorf("%v is of the wrong kind", err)
	}
	return err
}

// tokenFile fetches a token, and saves it for a service.
func (n nameNode) tokenFile(t *testing.T, service string) string {
	t.Helper()
	reply := must(n.Call(t.Context(), "getDelegationToken", wire.Message(nil).Text(1, "hadoop")))(t)
	token := hadoop.TokenOf(wire.Parse(reply).Message(1))
	token.Service = service
	decoy := hadoop.Token{Identifier: []byte("decoy"), Kind: token.Kind, Service: "ha-hdfs:another"}
	return lab.WriteFile(t, filepath.Join(t.TempDir(), "tokens"), string(hadoop.Credentials{}.With(decoy, token).Bytes()))
}

// wantUsersAsStock compares who each login is, to itself and to the NameNode.
func wantUsersAsStock(t *testing.T, h *lab.Hadoop, logins map[string]login) {
	for name, l := range logins {
		t.Run(name, func(t *testing.T) {
			n := l.dial(t, h)
			got := properties{"name": n.user.Name, "short": n.user.Short, "real": "", "tokens": strconv.Itoa(len(n.user.Credentials.Tokens))}
			if got["owner"] = must(n.owner(t))(t); n.user.Real != nil {
				got["real"] = n.user.Real.Name
			}
			if diff := cmp.Diff(ask(t, l.host(t, h), "user", question(t, l.question()))[0], got); diff != "" {
				t.Errorf("(-stock +ours):\n%s", diff)
			}
		})
	}
}

func TestSimpleLogins(t *testing.T) {
	t.Parallel()
	h := lab.StartHadoop(t, lab.HadoopOptions{NoYARN: true, Site: properties{"dfs.namenode.delegation.token.always-use": "true"}})
	tokens := login{vars: properties{"HADOOP_USER_NAME": "alice"}}.dial(t, h).tokenFile(t, strings.Replace(h.NameNode, "localhost", "127.0.0.1", 1))
	wantUsersAsStock(t, h, map[string]login{
		"--proxy-user":      {Identity: hadoop.Identity{ProxyUser: "bob"}, vars: properties{"HADOOP_USER_NAME": "gateway", "HADOOP_TOKEN_FILE_LOCATION": tokens}},
		"HADOOP_PROXY_USER": {vars: properties{"HADOOP_USER_NAME": "gateway", "HADOOP_PROXY_USER": "bob"}},
		"another's token":   {vars: properties{"HADOOP_USER_NAME": "carol", "HADOOP_TOKEN_FILE_LOCATION": tokens}},
	})
	_ = login{vars: properties{"HADOOP_USER_NAME": "carol", "HADOOP_PROXY_USER": "bob"}}.dial(t, h).wantDenied(t, "carol is not allowed to impersonate bob")
	secure := login{site: properties{"hadoop.security.authentication": "kerberos"}, vars: properties{"KRB5_CONFIG": "absent", "KRB5CCNAME": "absent"}}
	_ = secure.dial(t, h).wantDenied(t, "the server has no Kerberos")
}

const protectionKey = "hadoop.rpc.protection"

// secureLogins runs on a Kerberized pair of NameNodes that offer integrity and privacy.
func secureLogins(t *testing.T, h *lab.Hadoop, alice properties) {
	gateway := h.KDC.Login(t, "gateway")
	tokens := login{vars: alice}.dial(t, h).tokenFile(t, "ha-hdfs:lab")
	wantUsersAsStock(t, h, map[string]login{
		"--proxy-user":      {Identity: hadoop.Identity{ProxyUser: "bob"}, vars: properties{"KRB5CCNAME": gateway, "HADOOP_TOKEN_FILE_LOCATION": tokens}},
		"HADOOP_PROXY_USER": {vars: properties{"KRB5CCNAME": gateway, "HADOOP_PROXY_USER": "bob"}},
		"only a token":      {vars: properties{"HADOOP_TOKEN_FILE_LOCATION": tokens}},
		"token and ticket":  {vars: properties{"KRB5CCNAME": gateway, "HADOOP_TOKEN_FILE_LOCATION": tokens}},
		"a keytab hides the environment": {
			Identity: hadoop.Identity{Principal: "etl/localhost", Keytab: h.KDC.Keytab(t, "other", "etl/localhost")},
			vars:     properties{"KRB5CCNAME": gateway, "HADOOP_PROXY_USER": "bob", "HADOOP_TOKEN_FILE_LOCATION": tokens},
		},
	})
	_ = login{Identity: hadoop.Identity{ProxyUser: "bob"}, vars: alice}.dial(t, h).wantDenied(t, "is not allowed to impersonate bob")

	t.Run("a token at the standby", func(t *testing.T) {
		_, err := login{vars: properties{"HADOOP_TOKEN_FILE_LOCATION": tokens}, address: h.NameNodes[0].Address}.dial(t, h).owner(t)
		if !rpc.Threw(err, "StandbyException") || errors.Is(err, rpc.ErrAuth) {
			t.Errorf("got %v, which would not fail over", err)
		}
	})
	t.Run("a token with the wrong password", func(t *testing.T) {
		credentials := must(hadoop.ParseCredentials([]byte(lab.ReadFile(t, tokens))))(t)
		credentials.Tokens["ha-hdfs:lab"].Password[0]++
		forged := lab.WriteFile(t, filepath.Join(t.TempDir(), "tokens"), string(credentials.Bytes()))
		_ = login{vars: properties{"HADOOP_TOKEN_FILE_LOCATION": forged}}.dial(t, h).wantDenied(t, "DIGEST-MD5")
	})
	for name, vars := range map[string]properties{"Kerberos": alice, "token": {"HADOOP_TOKEN_FILE_LOCATION": tokens}} {
		for _, protection := range []string{"integrity", "privacy", "authentication,PRIVACY,integrity"} {
			t.Run(name+" with "+protection, func(t *testing.T) { wantProtection(t, h, vars, protection) })
		}
		err := login{vars: vars, site: properties{protectionKey: "authentication"}}.dial(t, h).wantDenied(t, "no protection in common")
		if !errors.Is(err, sasl.ErrProtection) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func wantProtection(t *testing.T, h *lab.Hadoop, vars properties, protection string) {
	tap := tapRPC(t, h.NameNode)
	n := login{vars: vars, site: properties{protectionKey: protection}, address: tap.address}.dial(t, h)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { n.wantOwner(t, "alice") })
	}
	// Both the request and the reply, which quotes it, are larger than SASL's buffer.
	long := strings.Repeat("private-", 30_000)
	_, err := n.Call(t.Context(), "getFileInfo", wire.Message(nil).Text(1, long))
	if calls.Wait(); err == nil || !strings.Contains(err.Error(), long) {
		t.Errorf("got %.200v", err)
	}
	if readable := tap.saw("private-"); readable != (protection == "integrity") {
		t.Errorf("paths can be read on the wire: %v", readable)
	}
	tap.tamper.Store(true)
	if _, err := n.owner(t); !errors.Is(err, rpc.ErrReplyLost) || !strings.Contains(err.Error(), "was changed") {
		t.Errorf("a changed reply gave %v", err)
	}
	n.wantOwner(t, "alice")
	fresh := nameNode{n.Fresh(), n.user}
	defer fresh.Close()
	if fresh.wantOwner(t, "alice"); tap.connections.Load() != 3 {
		t.Errorf("%d connections were made", tap.connections.Load())
	}
}

// An rpcTap relays connections to a server, and records both directions.
type rpcTap struct {
	wiretap
	address     string
	connections atomic.Int32
	// tamper makes it flip a bit near the end of the next reply.
	tamper atomic.Bool
}

func tapRPC(t *testing.T, server string) *rpcTap {
	tap := &rpcTap{}
	tap.address = strings.Replace(lab.Serve(t, func(client net.Conn) {
		tap.connections.Add(1)
		conn, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = io.Copy(conn, io.TeeReader(client, tap))
		}()
		for reply, err := sasl.ReadFrame(conn, 1<<20); err == nil; reply, err = sasl.ReadFrame(conn, 1<<20) {
			if tap.tamper.CompareAndSwap(true, false) {
				reply[len(reply)-20] ^= 1
			}
			_, _ = io.MultiWriter(tap, client).Write(sasl.Frame(reply))
		}
	}), "127.0.0.1", "localhost", 1)
	return tap
}
