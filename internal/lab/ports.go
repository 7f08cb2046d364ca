package lab

import (
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
)

// FreePort returns a loopback port that nothing listens on. It lies below the
// range that the kernel hands out, so that no connection takes it while a
// slow server starts.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 20000 + (os.Getpid()*131+int(portsGiven.Add(1)))%12000
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

var portsGiven atomic.Int64

// Serve listens on loopback until the test ends, and returns its address. Each
// connection is handled in a goroutine of its own, and then closed.
func Serve(t testing.TB, handle func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}
