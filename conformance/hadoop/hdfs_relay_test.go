package hadoop_test

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// nameNodeCall is a request on its way to a NameNode.
type nameNodeCall struct {
	method string
	id     int64
	// forward sends it on, and returns the whole reply.
	forward func() []byte
}

// succeed and throw make a reply in the NameNode's place.
func (c nameNodeCall) succeed(body wire.Message) []byte {
	return protowire.AppendBytes(protowire.AppendBytes(nil, wire.Message(nil).Int(1, c.id).Int(2, 0)), body)
}

func (c nameNodeCall) throw(class string) []byte {
	return protowire.AppendBytes(nil, wire.Message(nil).Int(1, c.id).Int(2, 1).Text(4, class).Text(5, "not now"))
}

// relayNameNode returns the address of a relay that has answer reply to each
// call, one at a time. A nil reply cuts the connection. RPC must be unprotected.
func relayNameNode(t *testing.T, nameNode string, answer func(nameNodeCall) []byte) string {
	t.Helper()
	var mu sync.Mutex
	return strings.Replace(lab.Serve(t, func(near net.Conn) {
		far, err := net.Dial("tcp", nameNode)
		if err != nil {
			return
		}
		defer far.Close()
		_, _ = io.CopyN(far, near, int64(len("hrpc")+3))
		for {
			frame, err := sasl.ReadFrame(near, 1<<20)
			if err != nil {
				return
			}
			header, rest, _ := wire.CutDelimited(frame)
			target, _, _ := wire.CutDelimited(rest)
			call := nameNodeCall{wire.Parse(target).Text(1), protowire.DecodeZigZag(uint64(wire.Parse(header).Int(3))), func() []byte {
				_, _ = far.Write(sasl.Frame(frame))
				reply, _ := sasl.ReadFrame(far, 1<<20)
				return reply
			}}
			const connectionContext = -3 // It has no reply.
			if call.id == connectionContext {
				_, _ = far.Write(sasl.Frame(frame))
				continue
			}
			mu.Lock()
			reply := answer(call)
			mu.Unlock()
			if reply == nil {
				return
			}
			_, _ = near.Write(sasl.Frame(reply))
		}
	}), "127.0.0.1", "localhost", 1)
}

// portField is how a NameNode's reply names the port of a DataNode.
func portField(address string) []byte {
	const xferPort = 4
	_, text, _ := strings.Cut(address, ":")
	port, _ := strconv.ParseInt(text, 10, 64)
	return wire.Message(nil).Int(xferPort, port)
}

// pipelineOf returns the DataNodes that a reply names, in its order.
func pipelineOf(h *lab.Hadoop, reply []byte) []*lab.Daemon {
	place := func(d *lab.Daemon) int { return bytes.Index(reply, portField(d.Address)) }
	named := slices.DeleteFunc(slices.Clone(h.DataNodes), func(d *lab.Daemon) bool { return place(d) < 0 })
	slices.SortFunc(named, func(a, b *lab.Daemon) int { return cmp.Compare(place(a), place(b)) })
	return named
}

// wiretap keeps what passes between a client and a DataNode.
type wiretap struct {
	mu   sync.Mutex
	seen []byte
}

func (w *wiretap) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = append(w.seen, p...)
	return len(p), nil
}

func (w *wiretap) saw(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return bytes.Contains(w.seen, []byte(text))
}

// tapDataNode returns an fs.defaultFS whose NameNode sends clients to the only DataNode by way of a tap.
func tapDataNode(t *testing.T, h *lab.Hadoop) (string, *wiretap) {
	t.Helper()
	tap, dataNode := &wiretap{}, h.DataNodes[0].Address
	address := lab.Serve(t, func(near net.Conn) {
		far, err := net.Dial("tcp", dataNode)
		if err != nil {
			return
		}
		defer far.Close()
		go func() { _, _ = io.Copy(near, io.TeeReader(far, tap)) }()
		_, _ = io.Copy(far, io.TeeReader(near, tap))
	})
	// Both ports take three bytes, so no length changes.
	return "hdfs://" + relayNameNode(t, h.NameNode, func(call nameNodeCall) []byte {
		return bytes.ReplaceAll(call.forward(), portField(dataNode), portField(address))
	}), tap
}
