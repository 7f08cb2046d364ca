package standalone

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/java/javaser"
)

// The frames of Spark's transport that RPC uses.
const (
	frameRequest  = 3
	frameResponse = 4
	frameFailure  = 5
)

// A header starts every RPC frame. Length counts the whole frame.
type header struct {
	Length  uint64
	Kind    uint8
	Request uint64
	Size    uint32
}

const headerSize = 8 + 1 + 8 + 4

// errHTTP is what the REST gateway's answer to a frame amounts to.
var errHTTP = errors.New("the server speaks HTTP")

// A rejection is the transport's own failure, which it reports before the
// message reaches any endpoint. It holds a stack trace.
type rejection string

func (r rejection) Error() string {
	line, _, _ := strings.Cut(string(r), "\n")
	return line
}

// A connection carries one RPC request at a time. After an error it is spent.
type connection struct {
	net.Conn
	// receiver is the address that each request names.
	receiver []byte
}

// connectTCP has a limit of its own, so that a long spark.rpc.askTimeout does
// not hold up the step from a host that is down to the next master.
func connectTCP(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
}

func dial(ctx context.Context, host, port string) (*connection, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return nil, errors.New("the master URL has no valid port")
	}
	conn, err := connectTCP(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	return &connection{conn, binary.BigEndian.AppendUint32(javaser.AppendUTF([]byte{1}, host), uint32(number))}, nil
}

// ask sends a serialized message to an endpoint and decodes the answer.
func (c *connection) ask(ctx context.Context, endpoint string, message []byte) (any, error) {
	defer context.AfterFunc(ctx, func() { _ = c.SetDeadline(time.Now()) })() // A closed one needs no deadline.
	// With no sender's address, the master answers on this connection alone.
	body := append(javaser.AppendUTF(append([]byte{0}, c.receiver...), endpoint), message...)
	sent := header{uint64(headerSize + len(body)), frameRequest, rand.Uint64(), uint32(len(body))}
	frame, _ := binary.Append(nil, binary.BigEndian, sent) // A header has a fixed size.
	_, err := c.Write(append(frame, body...))
	if err == nil {
		body, err = readFrame(c, sent.Request)
	}
	switch {
	case err == nil:
		return javaser.Decode(body)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return nil, errHungUp
	default:
		return nil, err
	}
}

func readFrame(r io.Reader, request uint64) ([]byte, error) {
	var h header
	if err := binary.Read(r, binary.BigEndian, &h); err != nil {
		return nil, err
	}
	switch {
	case string(binary.BigEndian.AppendUint64(nil, h.Length)[:5]) == "HTTP/":
		return nil, fmt.Errorf("Too large frame: %d: %w", h.Length-8, errHTTP)
	case h.Request != request || h.Length != headerSize+uint64(h.Size) || h.Kind != frameResponse && h.Kind != frameFailure:
		return nil, errors.New("the reply is not a frame of Spark's RPC")
	case h.Size > javaser.MaxSize:
		return nil, fmt.Errorf("a reply of %d bytes is over the limit of %d", h.Size, javaser.MaxSize)
	}
	body := make([]byte, h.Size)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, fmt.Errorf("the reply was cut short: %w", err)
	}
	if h.Kind == frameFailure {
		return nil, rejection(body)
	}
	return body, nil
}
