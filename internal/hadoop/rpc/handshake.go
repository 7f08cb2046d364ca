package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/kerberos"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// A connection opens with a magic, a version, a service class and whether SASL follows.
const (
	plainOpening = "hrpc\x09\x00\x00"
	saslOpening  = "hrpc\x09\x00\xdf"
)

// The ids of the two calls that are not the user's.
const contextCall, saslCall = -3, -33

// The states of an RpcSaslProto.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
	saslChallenge
	saslResponse
)

func (c *Conn) handshake(ctx context.Context, s *session) error {
	opening := plainOpening
	if c.user.Kerberos() {
		if err := c.authenticate(ctx, s); err != nil {
			return err
		}
		opening = ""
	}
	who := wire.Message(nil).Bytes(2, wire.Message(nil).Text(1, c.user.Name)).Text(3, c.server.Protocol)
	_, err := s.conn.Write(append([]byte(opening), frame(c.header(contextCall), who)...))
	return err
}

func saslMessage(state int64) wire.Message { return wire.Message(nil).Int(2, state) }

func (c *Conn) exchange(s *session, opening string, message wire.Message) (wire.Fields, error) {
	if _, err := s.conn.Write(append([]byte(opening), frame(c.header(saslCall), message)...)); err != nil {
		return wire.Fields{}, err
	}
	r, err := s.read()
	if err != nil {
		return wire.Fields{}, err
	}
	fields := wire.Parse(r.body)
	return fields, errors.Join(r.err, fields.Err())
}

func denied(err error) error { return fmt.Errorf("%w: %w", ErrAuth, err) }

func (c *Conn) authenticate(ctx context.Context, s *session) error {
	offer, err := c.exchange(s, saslOpening, saslMessage(saslNegotiate))
	if err != nil {
		return err
	}
	method, err := c.chooseMethod(ctx, s, offer)
	if err != nil {
		return denied(err)
	}
	ticket, err := c.user.Ticket(ctx, s.principal)
	if err != nil {
		return denied(err)
	}
	greeting, err := ticket.Greeting()
	if err != nil {
		return denied(err)
	}
	challenge, err := c.exchange(s, "", saslMessage(saslInitiate).Bytes(3, greeting).Bytes(4, method))
	if err != nil {
		return err
	}
	answer, err := ticket.Answer(challenge.Bytes(3))
	if errors.Is(err, kerberos.ErrProtection) {
		err = diag.Hint(err, "set %s as the server has it", protectionKey)
	}
	if err != nil {
		return denied(err)
	}
	verdict, err := c.exchange(s, "", saslMessage(saslResponse).Bytes(3, answer))
	if err == nil && verdict.Int(2) != saslSuccess {
		return denied(errors.New("the server wants more than Kerberos gives"))
	}
	return err
}

// chooseMethod returns the server's Kerberos method, if it names the principal
// that the configuration expects.
func (c *Conn) chooseMethod(ctx context.Context, s *session, offer wire.Fields) ([]byte, error) {
	for _, encoded := range offer.Repeated(4) {
		if method := wire.Parse(encoded); method.Text(1) == "KERBEROS" {
			var err error
			s.principal, err = c.expect(ctx, method.Text(3)+"/"+method.Text(4))
			return encoded, err
		}
	}
	const fallback = "ipc.client.fallback-to-simple-auth-allowed"
	if c.conf.Bool(fallback, false) {
		return nil, diag.Refuse("the server has no Kerberos, and %s is true", fallback)
	}
	return nil, errors.New("the server has no Kerberos, but hadoop.security.authentication asks for it")
}

func (c *Conn) expect(ctx context.Context, claimed string) (string, error) {
	if c.server.Principal == "" {
		return "", fmt.Errorf("the configuration names no principal for the server, which says it is %s", claimed)
	}
	matches := func(principal string) bool {
		name, _, _ := strings.Cut(principal, "@")
		return name == claimed
	}
	principal := hadoop.ServerPrincipal(ctx, c.server.Principal, c.server.Address)
	if host, _, err := net.SplitHostPort(c.server.Address); err == nil && !matches(principal) {
		principal = hadoop.ServerPrincipal(ctx, c.server.Principal, hadoop.CanonicalHost(ctx, host))
	}
	if !matches(principal) {
		return "", fmt.Errorf("the server says it is %s, but the configuration expects %s", claimed, principal)
	}
	return principal, nil
}
