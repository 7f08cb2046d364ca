package hdfs

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// maxMessage limits a DataNode's reply, of which the longest is an exception's text.
const maxMessage = 1 << 20

// timeoutPerNode is added to the timeout for each DataNode of a pipeline. So
// the one next to a silent DataNode gives up first, and can say which it was.
const timeoutPerNode = 5 * time.Second

// dataConn is a connection to a DataNode, good for one operation.
type dataConn struct {
	*bufio.Reader
	io.Writer
	close func()
}

// nodeError is the fault of one DataNode, so another may do better.
type nodeError struct {
	// index is its place among the DataNodes of the operation.
	index   int
	address string
	err     error
}

func (e *nodeError) Error() string { return fmt.Sprintf("DataNode %s: %v", e.address, e.err) }

func (c *Client) blame(nodes []dataNode, index int, err error) *nodeError {
	if errors.Is(err, io.EOF) {
		err = errors.New("it closed the connection")
	}
	return &nodeError{index, nodes[index].address(c.byHostName), err}
}

// operation is the start of any request to a DataNode.
func operation(b block, token []byte, client string) wire.Message {
	base := wire.Message(nil).Bytes(baseBlock, b.encode()).Bytes(baseToken, token)
	return wire.Message(nil).Bytes(opHeader, wire.Message(nil).Bytes(headerBase, base).Text(headerClient, client))
}

// request starts an operation on the first of the nodes, and returns its answer.
// The connection ends with ctx. The fault of a DataNode is a *nodeError.
func (c *Client) request(ctx context.Context, nodes []dataNode, token []byte, op byte, message wire.Message) (*dataConn, wire.Fields, error) {
	conn, err := c.connect(ctx, nodes, token)
	if err != nil {
		return nil, wire.Fields{}, cmp.Or(context.Cause(ctx), err)
	}
	_, err = conn.Write(wire.AppendDelimited([]byte{0, transferVersion, op}, message))
	var response wire.Fields
	if err == nil {
		response, err = readMessage(conn.Reader)
	}
	if status := response.Int(responseStatus); err == nil && status != statusSuccess {
		err = errors.New(cmp.Or(response.Text(responseMessage), statusText(status)))
	}
	if err == nil {
		return conn, response, nil
	}
	conn.close()
	culprit := 0
	for i, node := range nodes {
		if link := response.Text(responseFirstBadLink); link == node.address(false) || link == node.address(true) {
			culprit = i
		}
	}
	return nil, response, cmp.Or[error](context.Cause(ctx), c.blame(nodes, culprit, err))
}

func (c *Client) connect(ctx context.Context, nodes []dataNode, token []byte) (*dataConn, error) {
	for fresh := false; ; fresh = true {
		login, err := c.loginFor(ctx, nodes[0], token)
		if err != nil {
			return nil, err
		}
		conn, err := c.dial(ctx, nodes, login)
		if errors.Is(err, errUnknownKey) && !fresh {
			c.key.Store(nil) // It has expired.
			continue
		}
		if err != nil {
			return nil, c.blame(nodes, 0, err)
		}
		return conn, nil
	}
}

func (c *Client) dial(ctx context.Context, nodes []dataNode, login *login) (*dataConn, error) {
	timeout := c.socketTimeout + time.Duration(len(nodes))*timeoutPerNode
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", nodes[0].address(c.byHostName))
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	timed := idleTimeoutConn{socket, timeout}
	conn := &dataConn{bufio.NewReader(timed), timed, func() {
		stop()
		socket.Close()
	}}
	if login != nil {
		if err := login.run(conn); err != nil {
			conn.close()
			return nil, err
		}
	}
	return conn, nil
}

// readMessage reads a message that its length precedes as a varint.
func readMessage(r *bufio.Reader) (wire.Fields, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return wire.Fields{}, err
	}
	if size > maxMessage {
		return wire.Fields{}, fmt.Errorf("a reply of %d bytes is over the limit of %d", size, maxMessage)
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(r, content); err != nil {
		return wire.Fields{}, err
	}
	message := wire.Parse(content)
	// Each of a DataNode's messages has its first field.
	if message.Err() != nil || !message.Has(responseStatus) {
		return wire.Fields{}, errors.New("the reply is not a DataNode's")
	}
	return message, nil
}

// idleTimeoutConn limits each read and write, however long the whole transfer takes.
type idleTimeoutConn struct {
	conn    net.Conn
	timeout time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	_ = c.conn.SetReadDeadline(time.Now().Add(c.timeout)) // If it is closed, Read says so.
	return c.conn.Read(p)
}

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	_ = c.conn.SetWriteDeadline(time.Now().Add(c.timeout))
	return c.conn.Write(p)
}
