// Package rpc is a client of Hadoop's RPC, with simple or Kerberos
// authentication. Calls take and return encoded protobuf messages.
package rpc

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// Server is one address of a Hadoop service.
type Server struct {
	// Address is host:port.
	Address string
	// Protocol is the Java name of the protocol.
	Protocol string
	// Principal is the server's Kerberos principal, in which _HOST may stand.
	Principal string
}

// Conn is a connection to a server, made when the first call needs it and made
// again after a failure. It is safe for concurrent use.
type Conn struct {
	conf     *hadoop.Conf
	user     *hadoop.User
	server   Server
	clientID [16]byte
	calls    atomic.Int32
	caller   atomic.Pointer[string]
	// dialing is a lock that a context can stop waiting for.
	dialing chan struct{}
	session atomic.Pointer[session]
}

const protectionKey = "hadoop.rpc.protection"

// Check returns a *diag.NeedsJVM if conf asks for more than Conn can do.
func Check(conf *hadoop.Conf) error {
	for _, level := range conf.List(protectionKey) {
		// Without SASL the setting has no effect.
		if conf.Secure() && !strings.EqualFold(level, "authentication") {
			return diag.Refuse("%s asks for %s", protectionKey, level)
		}
	}
	const factory = "hadoop.rpc.socket.factory.class."
	for _, key := range []string{factory + "default", factory + "ClientProtocol"} {
		if class := conf.Get(key, ""); class != "" && class != "org.apache.hadoop.net.StandardSocketFactory" {
			return diag.Refuse("%s is %s", key, class)
		}
	}
	const resolver = "hadoop.security.saslproperties.resolver.class"
	if conf.Secure() && conf.Changed(resolver) {
		return diag.Refuse("%s is set", resolver)
	}
	return nil
}

// New returns a connection. It has no side effect.
func New(conf *hadoop.Conf, user *hadoop.User, server Server) *Conn {
	c := &Conn{conf: conf, user: user, server: server, dialing: make(chan struct{}, 1)}
	_, _ = rand.Read(c.clientID[:]) // It never fails.
	return c
}

// SetCaller sets the caller context that later calls leave in the audit log.
func (c *Conn) SetCaller(caller string) { c.caller.Store(&caller) }

// Timeouts returns how long a connection may take to make, and a call to be
// answered. Where Hadoop would wait for ever, these are its newest defaults.
func Timeouts(conf *hadoop.Conf) (connect, call time.Duration) {
	read := func(key string, fallback time.Duration) time.Duration {
		if timeout, err := conf.Duration(key, fallback, time.Millisecond); err == nil && timeout > 0 {
			return timeout
		}
		return fallback
	}
	return read("ipc.client.connect.timeout", 20*time.Second), read("ipc.client.rpc-timeout.ms", 2*time.Minute)
}

// Call sends a request once. Its error wraps ErrNotSent or ErrReplyLost, or is a *RemoteError.
func (c *Conn) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	_, timeout := Timeouts(c.conf)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
	defer cancel()
	s, err := c.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s to %s: %w: %w", method, c.server.Address, ErrNotSent, err)
	}
	id := c.calls.Add(1) & 0x7fffffff
	target := wire.Message(nil).Text(1, method).Text(2, c.server.Protocol).Int(3, 1)
	reply, err := s.call(ctx, id, frame(c.header(id), target, request))
	if _, thrown := err.(*RemoteError); err != nil && !thrown { //nolint:errorlint // Only a bare one is the call's own.
		err = fmt.Errorf("%s to %s: %w", method, c.server.Address, err)
	}
	return reply, err
}

// header is an RpcRequestHeaderProto.
func (c *Conn) header(id int32) wire.Message {
	const protobufKind, finalPacket = 2, 0
	header := wire.Message(nil).Int(1, protobufKind).Int(2, finalPacket).ZigZag(3, int64(id)).Bytes(4, c.clientID[:])
	if id < 0 {
		return header
	}
	header = header.ZigZag(5, 0) // The number of retries.
	if caller := c.caller.Load(); caller != nil {
		header = header.Bytes(7, wire.Message(nil).Text(1, *caller))
	}
	return header
}

func (c *Conn) connect(ctx context.Context) (*session, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s := c.session.Load(); s != nil && s.alive() {
		return s, nil
	}
	if err := Check(c.conf); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAuth, err)
	}
	timeout, _ := Timeouts(c.conf)
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", c.server.Address)
	if err != nil {
		return nil, err
	}
	s := newSession(conn)
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err = c.handshake(ctx, s)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	go s.receive()
	c.session.Store(s)
	return s, nil
}

// Principal is the Kerberos principal that the server proved to have, after a call.
func (c *Conn) Principal() string {
	if s := c.session.Load(); s != nil {
		return s.principal
	}
	return ""
}

// Close closes the connection. A later call makes a new one.
func (c *Conn) Close() error {
	if s := c.session.Load(); s != nil {
		s.end(net.ErrClosed)
	}
	return nil
}
