package standalone_test

import (
	"bytes"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// serve listens on loopback and returns a master URL.
func serve(t *testing.T, handle func(net.Conn)) string {
	return "spark://" + lab.Serve(t, handle)
}

func dead(t *testing.T) string { return "spark://127.0.0.1:" + strconv.Itoa(lab.FreePort(t)) }

func silent(t *testing.T) string {
	return serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
}

// A relay stands between a client and a real master.
type relay struct {
	master string
	mu     sync.Mutex
	sent   []*bytes.Buffer
}

// A fault is given the start of the reply to a submission. It returns what the
// client gets in its place, and whether the connection then stays open.
type fault func(reply []byte) (changed []byte, open bool)

func newRelay(t *testing.T, master string, f fault) *relay {
	r := &relay{}
	r.master = serve(t, func(client net.Conn) {
		server, err := net.Dial("tcp", strings.TrimPrefix(master, "spark://"))
		if err != nil {
			return
		}
		sent := new(bytes.Buffer)
		r.locked(func() { r.sent = append(r.sent, sent) })
		go pump(server, client, func(b []byte) ([]byte, bool) {
			r.locked(func() { sent.Write(b) })
			return b, true
		})
		pending := f != nil
		pump(client, server, func(b []byte) ([]byte, bool) {
			var due bool
			r.locked(func() { due = pending && submits(sent.Bytes()) })
			if !due {
				return b, true
			}
			pending = false
			return f(b)
		})
	})
	return r
}

func (r *relay) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func pump(to, from net.Conn, filter func([]byte) ([]byte, bool)) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		b, open := filter(buffer[:n])
		if _, err := to.Write(b); err != nil || !open {
			return
		}
	}
}

func submits(sent []byte) bool {
	return bytes.Contains(sent, []byte("RequestSubmitDriver")) || bytes.Contains(sent, []byte("CreateSubmissionRequest"))
}

// submission returns all that was sent on the one connection that submitted.
func (r *relay) submission(t *testing.T) []byte {
	t.Helper()
	var found [][]byte
	r.locked(func() {
		for _, sent := range r.sent {
			if submits(sent.Bytes()) {
				found = append(found, bytes.Clone(sent.Bytes()))
			}
		}
	})
	if len(found) != 1 {
		t.Fatalf("%d connections carried a submission", len(found))
	}
	return found[0]
}
