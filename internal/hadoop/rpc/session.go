package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// maxReply is Hadoop's own limit.
const maxReply = 128 << 20

// session is one TCP connection, on which calls overlap. It is always being
// read, so that a server's closing of an idle connection is seen before the
// next request is lost in it.
type session struct {
	conn      net.Conn
	reader    *bufio.Reader
	principal string

	mu      sync.Mutex
	waiting map[int32]chan reply
	// ended is closed once err is set.
	ended chan struct{}
	err   error
}

func newSession(conn net.Conn) *session {
	return &session{conn: conn, reader: bufio.NewReader(conn), waiting: map[int32]chan reply{}, ended: make(chan struct{})}
}

// frame is a length, and then messages that each have their own.
func frame(messages ...[]byte) []byte {
	out := make([]byte, 4, 256)
	for _, message := range messages {
		out = protowire.AppendBytes(out, message)
	}
	binary.BigEndian.PutUint32(out, uint32(len(out)-4))
	return out
}

type reply struct {
	id   int32
	body []byte
	// err is what the server threw. After a fatal one it closes the connection.
	err   error
	fatal bool
}

var errNotHadoop = errors.New("the reply is not Hadoop RPC: is this the right port?")

func (s *session) read() (reply, error) {
	var size uint32
	if err := binary.Read(s.reader, binary.BigEndian, &size); err != nil {
		return reply{}, err
	}
	if size > maxReply {
		return reply{}, errNotHadoop
	}
	var content bytes.Buffer // It grows with what arrives, not with what is announced.
	if _, err := io.CopyN(&content, s.reader, int64(size)); err != nil {
		return reply{}, err
	}
	encoded, rest, ok := wire.CutDelimited(content.Bytes())
	header := wire.Parse(encoded)
	const success, fatal, unauthorized = 0, 2, 15
	r := reply{id: int32(header.Int(1)), fatal: header.Int(2) == fatal}
	if header.Int(2) == success {
		r.body, _, ok = wire.CutDelimited(rest)
	} else if r.err = NewRemoteError(header.Text(4), header.Text(5)); header.Int(6) == unauthorized {
		r.err = fmt.Errorf("%w: %w", ErrAuth, r.err)
	}
	if !ok || header.Err() != nil || !header.Has(2) {
		return reply{}, errNotHadoop
	}
	return r, nil
}

func (s *session) receive() {
	for {
		r, err := s.read()
		if err != nil {
			s.end(err)
			return
		}
		s.mu.Lock()
		waiter := s.waiting[r.id]
		delete(s.waiting, r.id)
		s.mu.Unlock()
		if waiter != nil {
			waiter <- r
		}
		if r.fatal {
			s.end(r.err)
			return
		}
	}
}

func (s *session) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
		close(s.ended)
		s.conn.Close()
	}
}

func (s *session) alive() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err == nil
}

func (s *session) call(ctx context.Context, id int32, request []byte) ([]byte, error) {
	waiter := make(chan reply, 1)
	s.mu.Lock()
	s.waiting[id] = waiter
	s.mu.Unlock()

	// A net.Conn keeps concurrent writes apart, and fails only those it left incomplete.
	stop := context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })
	_, err := s.conn.Write(request)
	stop()
	if err != nil {
		s.end(err)
		return nil, fmt.Errorf("%w: %w", ErrNotSent, s.err)
	}
	select {
	case r := <-waiter:
		return r.result()
	case <-ctx.Done():
		if !errors.Is(ctx.Err(), context.Canceled) {
			s.end(context.Cause(ctx)) // The server may be gone without a word.
		}
		return nil, fmt.Errorf("%w: %w", ErrReplyLost, context.Cause(ctx))
	case <-s.ended:
	}
	switch {
	case len(waiter) > 0:
		return (<-waiter).result()
	case errors.Is(s.err, ErrAuth):
		return reply{err: s.err}.result()
	}
	// What ended the session belongs to another call, so only its text goes on.
	return nil, fmt.Errorf("%w: %s", ErrReplyLost, s.err.Error())
}

func (r reply) result() ([]byte, error) {
	if errors.Is(r.err, ErrAuth) {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, r.err)
	}
	return r.body, r.err
}
