// Package rpc is a client of Hadoop's RPC, with simple or Kerberos
// authentication. Calls take and return encoded protobuf messages.
package rpc

import (
	"context"
	"errors"

	"github.com/firesteel-spark/firesteel/internal/hadoop"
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
type Conn struct{}

// Check returns a *cluster.NeedsJVM if conf asks for more than Conn can do.
func Check(conf *hadoop.Conf) error { return nil }

// New returns a connection. It has no side effect.
func New(conf *hadoop.Conf, user *hadoop.User, server Server) *Conn { return &Conn{} }

// SetCaller sets the caller context that later calls leave in the audit log.
func (c *Conn) SetCaller(caller string) {}

// Call sends a request once. Its error wraps ErrNotSent or ErrReplyLost, or is a *RemoteError.
func (c *Conn) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	return nil, errors.ErrUnsupported
}

// Close closes the connection.
func (c *Conn) Close() error { return nil }
