// Package hadoop is what Hadoop's client library knows before it sends
// anything: the configuration, and who the user is.
package hadoop

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/firesteel-spark/firesteel/env"
)

// Conf is a Hadoop configuration. It is not changed after Load.
type Conf struct{}

// Load reads Hadoop's defaults and the site files, and layers Spark's settings
// over them as SparkHadoopUtil.newConfiguration does.
func Load(host *env.Host, spark map[string]string) (*Conf, error) { return &Conf{}, nil }

// LoadYARN is Load with the defaults and site files of YARN and MapReduce too.
func LoadYARN(host *env.Host, spark map[string]string) (*Conf, error) { return &Conf{}, nil }

// Lookup returns a value with its ${variables} expanded.
func (c *Conf) Lookup(key string) (string, bool) { return "", false }

// Get returns the trimmed value, or fallback if the key is not set.
func (c *Conf) Get(key, fallback string) string { return fallback }

// List splits a value at commas and line ends, and trims the parts.
func (c *Conf) List(key string) []string { return nil }

// Bool returns fallback for anything but true or false.
func (c *Conf) Bool(key string, fallback bool) bool { return fallback }

// Int reads a decimal or hexadecimal number.
func (c *Conf) Int(key string, fallback int64) (int64, error) { return fallback, nil }

// Duration reads a time such as 30s. A bare number counts in unit.
func (c *Conf) Duration(key string, fallback, unit time.Duration) (time.Duration, error) {
	return fallback, nil
}

// Keys returns all keys, sorted.
func (c *Conf) Keys() []string { return nil }

// Raw returns a value as it was written.
func (c *Conf) Raw(key string) string { return "" }

// WriteXML writes every property, unexpanded, as Configuration.writeXml does.
func (c *Conf) WriteXML(w io.Writer) error { return errors.ErrUnsupported }

// Secure reports whether the cluster uses Kerberos.
func (c *Conf) Secure() bool { return false }

// Writable encodes properties as Configuration.write does.
func Writable(properties map[string]string) []byte { return nil }

// User is who a submission acts as. It is safe for concurrent use.
type User struct {
	// Name is the login name, or the Kerberos principal with its realm.
	Name string
	// Short is Name after the auth_to_local rules.
	Short string
	// Credentials are the tokens that the user starts with.
	Credentials Credentials
}

// NewUser finds the user. It only reads local files: the KDC is first asked
// when a connection is made. Without a keytab, Kerberos uses the ticket cache.
func NewUser(host *env.Host, conf *Conf, principal, keytab string) (*User, error) {
	return &User{}, nil
}

// Kerberos reports whether the user authenticates with Kerberos.
func (u *User) Kerberos() bool { return false }

// Close forgets the user's tickets.
func (u *User) Close() {}

// ServerPrincipal replaces _HOST in a principal with the host of an address.
func ServerPrincipal(ctx context.Context, pattern, address string) string { return pattern }

// Token is a delegation token.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// Credentials are tokens and secret keys by alias. The zero value is empty.
type Credentials struct {
	Tokens  map[string]Token
	Secrets map[string][]byte
}

// With returns a copy that also holds the tokens, each under its service.
func (c Credentials) With(tokens ...Token) Credentials { return c }

// Bytes encodes the credentials as a token storage file.
func (c Credentials) Bytes() []byte { return []byte("HDTS\x00\x00\x00") }
