package kerberos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

var errExpired = errors.New("expired")

// FromCache takes the login that kinit left in a file. When its ticket has
// ended the file is read again, since something else may have run kinit.
func FromCache(config *Config, path string) (*Login, error) {
	first, err := readCache(context.Background(), path)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(aes(), first.key.KeyType) || len(config.serviceCiphers) == 0 {
		return nil, diag.Refuse("the ticket in %s, or krb5.conf, asks for a cipher other than AES", path)
	}
	l := newLogin(config, first.client, func(ctx context.Context) (Ticket, error) {
		tgt, err := readCache(ctx, path)
		if err == nil && tgt.client.String() != first.client.String() {
			return Ticket{}, fmt.Errorf("the ticket has %w, and the cache now belongs to %s", errExpired, tgt.client)
		}
		return tgt, err
	})
	l.tgt.put(first)
	go l.keepRenewing(first)
	return l, nil
}

// readCache returns the newest ticket-granting ticket for the realm of the cache's owner.
func readCache(ctx context.Context, path string) (Ticket, error) {
	content, err := fileutil.ReadFile(ctx, path)
	if err != nil {
		return Ticket{}, fmt.Errorf("reading the ticket cache: %w", err)
	}
	owner, tickets, ok := parseCache(content)
	if !ok {
		return Ticket{}, diag.Refuse("%s is not a ticket cache of version 4", path)
	}
	for _, ticket := range slices.Backward(tickets) {
		switch {
		case ticket.grants() != owner.realm:
		case !time.Now().Before(ticket.ends):
			return Ticket{}, fmt.Errorf("the ticket in %s %w at %s", path, errExpired, ticket.ends.Format(time.RFC3339))
		default:
			return ticket, nil
		}
	}
	return Ticket{}, fmt.Errorf("the ticket cache %s has no ticket-granting ticket", path)
}

// parseCache reads MIT's format: a version, a header, the owner, and tickets.
func parseCache(content []byte) (owner principal, tickets []Ticket, ok bool) {
	r := &cacheReader{rest: content}
	const version4 = 0x0504
	if r.number(2) != version4 {
		return principal{}, nil, false
	}
	r.take(r.number(2))
	owner = r.principal()
	for len(r.rest) > 0 && !r.broken {
		tickets = append(tickets, r.ticket())
	}
	return owner, tickets, !r.broken
}

type cacheReader struct {
	rest   []byte
	broken bool
}

func (r *cacheReader) take(size int) []byte {
	if r.broken = r.broken || size < 0 || size > len(r.rest); r.broken {
		return nil
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *cacheReader) number(size int) (n int) {
	for _, b := range r.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *cacheReader) counted() []byte { return r.take(r.number(4)) }

func (r *cacheReader) principal() (p principal) {
	p.name.NameType = int32(r.number(4))
	parts := r.number(4)
	for p.realm = string(r.counted()); parts > 0 && !r.broken; parts-- {
		p.name.NameString = append(p.name.NameString, string(r.counted()))
	}
	return p
}

func (r *cacheReader) ticket() (t Ticket) {
	t.client, t.service = r.principal(), r.principal()
	t.key.KeyType, t.key.KeyValue = int32(r.number(2)), r.counted()
	r.take(4 + 4) // The times of the login and of the start.
	t.ends, t.renewTill = time.Unix(int64(r.number(4)), 0), time.Unix(int64(r.number(4)), 0)
	r.take(1 + 4) // Whether it is for user-to-user authentication, and its flags.
	for range 2 { // Addresses, and authorization data.
		for count := r.number(4); count > 0 && !r.broken; count-- {
			r.take(2)
			r.counted()
		}
	}
	t.encoded = r.counted()
	r.counted() // A second ticket.
	return t
}
