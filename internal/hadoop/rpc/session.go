package rpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// session is one TCP connection, on which calls overlap. It is always being
// read, so that a server's closing of an idle connection is seen before the
// next request is lost in it.
type session struct {
	conn   net.Conn
	reader io.Reader
	// layer is nil unless messages are signed or encrypted. writing keeps them in the order of their numbers.
	layer   sasl.Layer
	writing sync.Mutex

	mu      sync.Mutex
	waiting map[CallID]chan reply
	// ended is closed once err is set.
	ended chan struct{}
	err   error
}

func newSession(conn net.Conn) *session {
	return &session{conn: conn, reader: bufio.NewReader(conn), waiting: map[CallID]chan reply{}, ended: make(chan struct{})}
}

// protect puts all that follows a login inside SASL messages.
func (s *session) protect(layer sasl.Layer) {
	if layer.QOP() != sasl.Auth {
		s.layer, s.reader = layer, &unwrapper{source: s.reader, layer: layer}
	}
}

// unwrapper reads the stream that SASL messages carry.
type unwrapper struct {
	source io.Reader
	layer  sasl.Layer
	unread []byte
}

func (u *unwrapper) Read(p []byte) (int, error) {
	for len(u.unread) == 0 {
		r, err := readReply(u.source)
		if err != nil {
			return 0, err
		}
		message := wire.Parse(r.body)
		if r.id != saslCall || message.Int(saslState) != stateWrap {
			return 0, errors.New("the server agreed to protect its replies, and sent one without protection")
		}
		if u.unread, err = u.layer.Unwrap(message.Bytes(saslToken)); err != nil {
			return 0, err
		}
	}
	n := copy(p, u.unread)
	u.unread = u.unread[n:]
	return n, nil
}

// send writes frames. If it fails, the last of them has not arrived whole.
func (s *session) send(frames []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.layer != nil {
		var wrapped []byte
		for part := range slices.Chunk(frames, s.layer.MaxWrap()) {
			token, err := s.layer.Wrap(part)
			if err != nil {
				return err
			}
			wrapped = append(wrapped, saslFrame(saslMessage(stateWrap).Bytes(saslToken, token))...)
		}
		frames = wrapped
	}
	_, err := s.conn.Write(frames)
	return err
}

func (s *session) receive() {
	for {
		r, err := readReply(s.reader)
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

func (s *session) call(ctx context.Context, id CallID, request []byte) ([]byte, error) {
	waiter := make(chan reply, 1)
	s.mu.Lock()
	s.waiting[id] = waiter
	s.mu.Unlock()

	stop := context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })
	err := s.send(request)
	if _, broken := errors.AsType[*net.OpError](err); broken {
		// A server says why before it closes a connection, so let receive end the session.
		<-s.ended
	}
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
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w: %w", ErrReplyLost, context.Cause(ctx))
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
