package storage

import (
	"context"
	"net"
	"time"
)

// classified keeps the server's words, and matches one of fs's errors too.
type classified struct {
	error
	kind error
}

func (c classified) Unwrap() []error { return []error{c.error, c.kind} }

// patientConn fails when nothing has moved either way for a while, however
// long the whole transfer takes.
type patientConn struct {
	net.Conn
	silence time.Duration
}

func dialPatiently(ctx context.Context, address string, connect, silence time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connect}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return patientConn{conn, silence}, nil
}

func (c patientConn) Read(p []byte) (int, error) {
	_ = c.Conn.SetDeadline(time.Now().Add(c.silence)) // If it is closed, Read says so.
	return c.Conn.Read(p)
}

func (c patientConn) Write(p []byte) (int, error) {
	_ = c.Conn.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(p)
}

// SetDeadline keeps a library from clearing the deadline.
func (patientConn) SetDeadline(time.Time) error { return nil }
