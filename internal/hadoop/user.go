package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop/kerberos"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// User is who a submission acts as. It is safe for concurrent use.
type User struct {
	// Name is the login name, or the Kerberos principal with its realm.
	Name string
	// Short is Name after the auth_to_local rules.
	Short string
	// Credentials are the tokens that the user starts with.
	Credentials Credentials

	login *kerberos.Login
	// noTicket is why Kerberos has no login. As with stock, that only matters
	// once a server asks for one.
	noTicket error
}

// NewUser finds the user. It only reads local files: the KDC is first asked
// when a connection is made. Without a keytab, Kerberos uses the ticket cache.
func NewUser(host *env.Host, conf *Conf, principal, keytab string) (*User, error) {
	if err := checkIdentity(conf); err != nil {
		return nil, err
	}
	u := &User{Name: conf.system["user.name"]}
	err := u.readTokens(host, conf)
	if err != nil {
		return nil, err
	}
	defaultRealm := ""
	if conf.Secure() {
		if defaultRealm, err = u.logIn(host, conf, principal, keytab); err != nil {
			return nil, err
		}
	} else {
		u.Name = cmp.Or(host.Vars["HADOOP_USER_NAME"], conf.system["HADOOP_USER_NAME"], u.Name)
	}
	if u.Short, err = ShortName(conf, u.Name, defaultRealm); err != nil {
		return nil, err
	}
	return u, nil
}

func checkIdentity(conf *Conf) error {
	const key = "hadoop.security.authentication"
	if mode := conf.Get(key, ""); conf.Secure() && !strings.EqualFold(mode, "kerberos") {
		return diag.Refuse("%s is %s", key, mode)
	}
	for _, name := range []string{"HADOOP_PROXY_USER", "HADOOP_TOKEN", "hadoop.tokens"} {
		if cmp.Or(conf.vars[name], conf.system[name], conf.Get(name, "")) != "" {
			return diag.Refuse("%s is set", name)
		}
	}
	for _, name := range []string{"java.security.krb5.kdc", "java.security.krb5.realm", "sun.security.jgss.native"} {
		if conf.Secure() && conf.system[name] != "" {
			return diag.Refuse("the Java property %s is set", name)
		}
	}
	return nil
}

func (u *User) readTokens(host *env.Host, conf *Conf) error {
	const key = "hadoop.token.files"
	u.Credentials = Credentials{map[string]Token{}, map[string][]byte{}}
	for _, path := range sparkconf.SplitList(conf.system[key] + "," + conf.Get(key, "") + "," + host.Vars["HADOOP_TOKEN_FILE_LOCATION"]) {
		if info, err := os.Stat(host.Abs(path)); err != nil || !info.Mode().IsRegular() {
			continue // So does Hadoop.
		} else if info.Size() > maxSiteBytes {
			return fmt.Errorf("%s is larger than the limit of %d MiB", path, maxSiteBytes>>20)
		}
		content, err := os.ReadFile(host.Abs(path))
		if err != nil {
			return err
		}
		credentials, err := ParseCredentials(content)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if conf.Secure() && len(credentials.Tokens) > 0 {
			return diag.Refuse("Hadoop would log in with the delegation tokens in %s", path)
		}
		maps.Copy(u.Credentials.Tokens, credentials.Tokens)
		maps.Copy(u.Credentials.Secrets, credentials.Secrets)
	}
	return nil
}

func (u *User) logIn(host *env.Host, conf *Conf, principal, keytab string) (defaultRealm string, err error) {
	krb5, err := kerberos.LoadConfig(host.Abs(cmp.Or(conf.system["java.security.krb5.conf"], host.Vars["KRB5_CONFIG"], "/etc/krb5.conf")))
	if err != nil {
		return "", err
	}
	if principal == "" || keytab == "" {
		principal, keytab = host.Vars["KRB5PRINCIPAL"], host.Vars["KRB5KEYTAB"]
	}
	cache := strings.TrimPrefix(cmp.Or(host.Vars["KRB5CCNAME"], "/tmp/krb5cc_"+strconv.Itoa(os.Getuid())), "FILE:")
	switch kind, _, hasKind := strings.Cut(cache, ":"); {
	case principal != "" && keytab != "":
		u.login, err = kerberos.FromKeytab(krb5, principal, host.Abs(keytab))
	case hasKind && !strings.Contains(kind, "/"):
		err = diag.Refuse("KRB5CCNAME names a ticket cache of the kind %s", kind)
	default:
		u.login, err = kerberos.FromCache(krb5, host.Abs(cache))
		if runtime.GOOS == "darwin" && errors.Is(err, fs.ErrNotExist) {
			err = diag.Refuse("the Kerberos ticket is not in a file")
		}
		if _, refused := errors.AsType[*diag.NeedsJVM](err); err != nil && !refused {
			// Only the text goes on, lest a missing cache pass for a missing file on the cluster.
			u.noTicket, err = diag.Hint(errors.New(err.Error()), "run kinit, or pass --principal and --keytab"), nil
		}
	}
	if u.login != nil {
		u.Name = u.login.Principal
	}
	return krb5.LibDefaults.DefaultRealm, err
}

// Kerberos reports whether the user authenticates with Kerberos.
func (u *User) Kerberos() bool { return u.login != nil || u.noTicket != nil }

// Ticket returns a Kerberos ticket for a service principal.
func (u *User) Ticket(ctx context.Context, service string) (kerberos.Ticket, error) {
	if u.login == nil {
		return kerberos.Ticket{}, u.noTicket
	}
	return u.login.Ticket(ctx, service)
}

// Close forgets the user's tickets.
func (u *User) Close() {
	if u.login != nil {
		u.login.Close()
	}
}
