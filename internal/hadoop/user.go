package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/hadoop/kerberos"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// User is who a submission acts as. It is safe for concurrent use.
type User struct {
	// Name is the login name, or the Kerberos principal with its realm.
	Name string
	// Short is Name after the auth_to_local rules.
	Short string
	// Real is who has logged in, if that one acts on this user's behalf, and else nil.
	Real *User
	// Credentials are the tokens that the user starts with.
	Credentials Credentials

	krb5  *kerberos.Config
	login *kerberos.Login
	// noTicket is why Kerberos has no login. As with stock, that only matters
	// once a server asks for one.
	noTicket error
	hide     func(...string)
}

// Identity is what Spark's settings say about the user.
type Identity struct {
	// Without a Principal and a Keytab, Kerberos uses the ticket cache.
	Principal, Keytab string
	// ProxyUser is the value of --proxy-user.
	ProxyUser string
	// Hide, if it is not nil, is told of each secret that is read for the user.
	Hide func(secrets ...string)
}

// LogIn finds the user. It only reads local files: the KDC is first asked when
// a connection is made.
func LogIn(host *env.Host, conf *Conf, id Identity) (*User, error) {
	if err := conf.checkSecurity(); err != nil {
		return nil, err
	}
	u := &User{Name: conf.system["user.name"], hide: id.Hide}
	var err error
	if conf.Secure() {
		err = u.logInToKerberos(host, conf, id)
	} else {
		u.Name = cmp.Or(host.Vars["HADOOP_USER_NAME"], conf.system["HADOOP_USER_NAME"], u.Name)
	}
	if err == nil {
		u.Short, err = u.shortName(conf, u.Name)
	}
	user := u
	// Spark's login from a keytab replaces the user that the environment describes.
	if err == nil && (!conf.Secure() || !id.hasKeytab()) {
		user, err = u.withEnvironment(host, conf)
	}
	if err == nil {
		user, err = user.actingFor(conf, id.ProxyUser)
	}
	if err != nil {
		u.Close()
		return nil, err
	}
	return user, nil
}

func (id Identity) hasKeytab() bool { return id.Principal != "" && id.Keytab != "" }

func (u *User) shortName(conf *Conf, name string) (string, error) {
	if u.krb5 == nil {
		return ShortName(conf, name, "")
	}
	short, err := ShortName(conf, name, u.krb5.DefaultRealm)
	if err != nil && u.krb5.DefaultRealm == "" {
		// Java may find a realm in a krb5.conf of its own, or in DNS.
		return "", diag.Refuse("krb5.conf has no default_realm, which the short name of %s may depend on", name)
	}
	return short, err
}

// actingFor returns a proxy user, who has none of u's tokens, or u if name is empty.
func (u *User) actingFor(conf *Conf, name string) (*User, error) {
	if name == "" {
		return u, nil
	}
	if u.Real != nil {
		return nil, diag.Refuse("both --proxy-user and HADOOP_PROXY_USER are set")
	}
	proxy := *u
	proxy.Name, proxy.Real, proxy.Credentials = name, u, Credentials{}
	var err error
	proxy.Short, err = u.shortName(conf, name)
	return &proxy, err
}

// withEnvironment applies HADOOP_PROXY_USER, and gives that user the tokens of the environment.
func (u *User) withEnvironment(host *env.Host, conf *Conf) (*User, error) {
	u, err := u.actingFor(conf, cmp.Or(host.Vars["HADOOP_PROXY_USER"], conf.system["HADOOP_PROXY_USER"]))
	if err != nil {
		return nil, err
	}
	list := func(key, variable string) []string {
		return sparkconf.SplitList(conf.system[key] + "," + conf.Get(key, "") + "," + host.Vars[variable])
	}
	for _, path := range list("hadoop.token.files", "HADOOP_TOKEN_FILE_LOCATION") {
		credentials, err := readCredentials(host.Abs(path))
		if err != nil {
			return nil, err
		}
		u.Credentials = u.Credentials.Merge(credentials)
	}
	for _, text := range list("hadoop.tokens", "HADOOP_TOKEN") {
		u.Hide(text)
		token, err := ParseToken(text)
		if err != nil {
			return nil, diag.Refuse("HADOOP_TOKEN or hadoop.tokens: %v", err) // Hadoop logs it, and goes on.
		}
		u.Credentials = u.Credentials.With(token)
	}
	return u, nil
}

func readCredentials(path string) (Credentials, error) {
	if !fileutil.IsRegular(path) {
		return Credentials{}, nil // Hadoop passes over it too.
	}
	content, err := fileutil.ReadFile(context.Background(), path)
	if err != nil {
		return Credentials{}, err
	}
	credentials, err := ParseCredentials(content)
	if err != nil {
		return Credentials{}, fmt.Errorf("%s: %w", path, err)
	}
	return credentials, nil
}

func (u *User) logInToKerberos(host *env.Host, conf *Conf, id Identity) (err error) {
	// Java ignores KRB5_CONFIG, but the user's kinit has read that file.
	path := cmp.Or(conf.system["java.security.krb5.conf"], host.Vars["KRB5_CONFIG"], "/etc/krb5.conf")
	if u.krb5, err = kerberos.LoadConfig(host.Abs(path)); err != nil {
		return err
	}
	retries, err := conf.Int("ipc.client.connect.max.retries.on.sasl", 5)
	if err != nil {
		return err
	}
	u.krb5.Retries = int(retries)
	if !id.hasKeytab() {
		id.Principal, id.Keytab = host.Vars["KRB5PRINCIPAL"], host.Vars["KRB5KEYTAB"]
	}
	cache := strings.TrimPrefix(cmp.Or(host.Vars["KRB5CCNAME"], "/tmp/krb5cc_"+strconv.Itoa(os.Getuid())), "FILE:")
	switch kind, _, hasKind := strings.Cut(cache, ":"); {
	case id.hasKeytab():
		u.login, err = kerberos.FromKeytab(u.krb5, id.Principal, host.Abs(id.Keytab))
	case hasKind && !strings.Contains(kind, "/"):
		err = diag.Refuse("KRB5CCNAME names a ticket cache of the kind %s", kind)
	default:
		u.login, err = kerberos.FromCache(u.krb5, host.Abs(cache))
		if runtime.GOOS == "darwin" && errors.Is(err, fs.ErrNotExist) {
			err = diag.Refuse("the Kerberos ticket is not in a file")
		}
		if err != nil && strings.EqualFold(conf.system["javax.security.auth.useSubjectCredsOnly"], "false") {
			err = diag.Refuse("there is no Kerberos ticket, and Java may log in through JAAS")
		}
		if _, refused := errors.AsType[*diag.NeedsJVM](err); err != nil && !refused {
			// Only the text goes on, lest a missing cache pass for a missing file on the cluster.
			u.noTicket, err = diag.Hint(errors.New(err.Error()), "run kinit, or pass --principal and --keytab"), nil
		}
	}
	if u.login != nil {
		u.Name = u.login.Principal
	}
	return err
}

// Kerberos reports whether the user, or the real one behind a proxy user, has
// Kerberos credentials. Only then does Spark fetch delegation tokens.
func (u *User) Kerberos() bool { return u.login != nil }

// Realm returns the Kerberos realm of a host's services, or "" without Kerberos.
func (u *User) Realm(host string) string {
	if u.krb5 == nil {
		return ""
	}
	return u.krb5.Realm(host)
}

// Ticket returns a Kerberos ticket for a service principal.
func (u *User) Ticket(ctx context.Context, service string) (kerberos.Ticket, error) {
	if u.login == nil {
		return kerberos.Ticket{}, cmp.Or(u.noTicket, errors.New("the server asks for Kerberos, but "+authenticationKey+" is simple"))
	}
	return u.login.Ticket(ctx, service)
}

// Hide keeps secrets out of all output.
func (u *User) Hide(secrets ...string) {
	if u.hide != nil {
		u.hide(secrets...)
	}
}

// Close stops the renewal of the user's ticket.
func (u *User) Close() {
	if u.login != nil {
		u.login.Close()
	}
}
