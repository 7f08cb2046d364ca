package sasl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxToken limits a token in a stream. Hadoop's servers ignore the buffer size
// that the client announces, so this is the largest that SASL can announce.
const maxToken = 1 << 24

// NewStream protects a byte stream: each token goes with its length, in four
// bytes. With Auth it returns rw itself. One Read and one Write may run at once.
func NewStream(rw io.ReadWriter, layer Layer) io.ReadWriter {
	if layer.QOP() == Auth {
		return rw
	}
	return &stream{rw: rw, layer: layer}
}

type stream struct {
	rw     io.ReadWriter
	layer  Layer
	unread []byte
}

func (s *stream) Write(p []byte) (written int, err error) {
	for message := range slices.Chunk(p, s.layer.MaxWrap()) {
		token, err := s.layer.Wrap(message)
		if err != nil {
			return written, err
		}
		if _, err := s.rw.Write(Frame(token)); err != nil {
			return written, err
		}
		written += len(message)
	}
	return written, nil
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		token, err := ReadFrame(s.rw, maxToken)
		if err != nil {
			return 0, err
		}
		if s.unread, err = s.layer.Unwrap(token); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// Frame puts the length of a payload before it, in four bytes.
func Frame(payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(payload)), uint32(len(payload))), payload...)
}

// ErrTooLarge is wrapped when a frame announces more than its reader's limit.
var ErrTooLarge = errors.New("the server's message is too large")

// ReadFrame reads what Frame wrote. It takes memory for the bytes that arrive,
// not for those announced. Only a stream that ends between frames gives io.EOF.
func ReadFrame(r io.Reader, limit uint32) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, limit)
	}
	payload, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err == nil && len(payload) < int(size) {
		err = io.ErrUnexpectedEOF
	}
	return payload, err
}
