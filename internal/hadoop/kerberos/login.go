// Package kerberos logs in from a ticket cache or a keytab, with gokrb5.
package kerberos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

// maxFileBytes limits a keytab and a ticket cache.
const maxFileBytes = 16 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	return content, err
}

// decode reads a file with one of gokrb5's parsers, which panic on short input
// and may quote the keys in their errors.
func decode(path, what string, unmarshal func([]byte) error) (err error) {
	content, err := readFile(path)
	if err != nil {
		return fmt.Errorf("reading the %s: %w", what, err)
	}
	defer func() {
		if recover() != nil || err != nil {
			err = fmt.Errorf("%s is not a %s", path, what)
		}
	}()
	return unmarshal(content)
}

// Login is a principal and the means to get its tickets. It is safe for
// concurrent use. The KDC is first asked when a ticket is needed.
type Login struct {
	// Principal has its realm.
	Principal string
	// cache is the ticket cache's path, or empty with a keytab.
	cache string

	mu      sync.Mutex
	client  *client.Client
	expires time.Time
}

// FromKeytab logs in as a principal, whose realm may be left out.
func FromKeytab(krb5 *Config, principal, path string) (*Login, error) {
	conf := krb5.library
	name, realm, ok := strings.Cut(principal, "@")
	if !ok {
		realm = conf.LibDefaults.DefaultRealm
	}
	table := keytab.New()
	if err := decode(path, "keytab", table.Unmarshal); err != nil {
		return nil, err
	}
	var held []int32
	for _, entry := range table.Entries {
		if entry.Principal.Realm == realm && strings.Join(entry.Principal.Components, "/") == name {
			held = append(held, entry.Key.KeyType)
		}
	}
	if len(held) == 0 {
		err := fmt.Errorf("the keytab %s has no key for %s@%s", path, name, realm)
		return nil, diag.Hint(err, "klist -k lists the principals of a keytab")
	}
	ciphers := &conf.LibDefaults.DefaultTktEnctypeIDs
	*ciphers = slices.DeleteFunc(*ciphers, func(id int32) bool { return !slices.Contains(held, id) })
	if len(*ciphers) == 0 || len(conf.LibDefaults.DefaultTGSEnctypeIDs) == 0 {
		return nil, diag.Refuse("the keytab %s has no AES key that krb5.conf allows", path)
	}
	// Active Directory does not answer gokrb5's offer of FAST.
	return &Login{Principal: name + "@" + realm, client: client.NewWithKeytab(name, realm, table, conf, client.DisablePAFXFAST(true))}, nil
}

// FromCache takes the login that kinit left in a file.
func FromCache(krb5 *Config, path string) (*Login, error) {
	conf := krb5.library
	var cache credentials.CCache
	if err := decode(path, "ticket cache", cache.Unmarshal); err != nil {
		return nil, err
	}
	realm := cache.GetClientRealm()
	ticket, ok := cache.GetEntry(types.PrincipalName{NameString: []string{"krbtgt", realm}})
	switch {
	case !ok:
		return nil, fmt.Errorf("the ticket cache %s has no ticket-granting ticket", path)
	case time.Now().After(ticket.EndTime):
		return nil, fmt.Errorf("the ticket in %s expired at %s", path, ticket.EndTime.Format(time.RFC3339))
	case !slices.Contains(aes(), ticket.Key.KeyType) || len(conf.LibDefaults.DefaultTGSEnctypeIDs) == 0:
		return nil, diag.Refuse("the ticket in %s, or krb5.conf, asks for a cipher other than AES", path)
	}
	loggedIn, err := client.NewFromCCache(&cache, conf)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	principal := cache.GetClientPrincipalName().PrincipalNameString() + "@" + realm
	return &Login{Principal: principal, cache: path, client: loggedIn, expires: ticket.EndTime}, nil
}

// Ticket admits its holder to one service.
type Ticket struct {
	// Client holds the ticket in its cache.
	Client  *client.Client
	client  principal
	encoded []byte
	key     types.EncryptionKey
}

type principal struct {
	name  types.PrincipalName
	realm string
}

// Ticket returns a ticket for a service principal.
func (l *Login) Ticket(ctx context.Context, service string) (Ticket, error) {
	type result struct {
		Ticket
		err error
	}
	// gokrb5 takes no context, but gives each KDC only five seconds.
	done := make(chan result, 1)
	go func() {
		ticket, err := l.ticket(service)
		done <- result{ticket, err}
	}()
	select {
	case r := <-done:
		if r.err != nil {
			return Ticket{}, fmt.Errorf("getting a ticket for %s as %s: %s", service, l.Principal, r.err.Error())
		}
		return r.Ticket, nil
	case <-ctx.Done():
		return Ticket{}, context.Cause(ctx)
	}
}

func (l *Login) ticket(service string) (Ticket, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(); err != nil {
		return Ticket{}, err
	}
	// gokrb5 takes the realm from the host's domain, and else assumes the user's.
	name, realm, _ := strings.Cut(service, "@")
	host, conf := name[strings.LastIndexByte(name, '/')+1:], l.client.Config
	if realm != "" && realm != l.client.Credentials.Realm() && conf.ResolveRealm(host) == "" {
		conf.DomainRealm[host] = realm
	}
	ticket, key, err := l.client.GetServiceTicket(name)
	if err != nil {
		return Ticket{}, err
	}
	encoded, err := ticket.Marshal()
	return Ticket{l.client, principal{l.client.Credentials.CName(), l.client.Credentials.Realm()}, encoded, key}, err
}

// refresh reads the cache again, for a job that outlasts the first ticket
// while something else runs kinit.
func (l *Login) refresh() error {
	if l.cache == "" || time.Now().Before(l.expires) {
		return nil
	}
	fresh, err := FromCache(&Config{library: l.client.Config}, l.cache)
	if err != nil {
		return err
	}
	if fresh.Principal != l.Principal {
		return errors.New("the ticket has expired, and the cache now belongs to " + fresh.Principal)
	}
	l.client, l.expires = fresh.client, fresh.expires
	return nil
}

// Close stops the renewal of tickets. It does not wait for a KDC.
func (l *Login) Close() {
	go func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.client.Destroy()
	}()
}
