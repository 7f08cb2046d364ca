// Package sparklauncher is the child's end of SparkLauncher.startApplication.
//
// The parent listens on a loopback port, and each side writes one Java object
// stream. The child sends Hello with the secret that it was given, and then
// SetAppId and SetState. The parent's only message is Stop.
package sparklauncher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/java/javaser"
)

const (
	classHello    = "org.apache.spark.launcher.LauncherProtocol$Hello"
	classSetAppID = "org.apache.spark.launcher.LauncherProtocol$SetAppId"
	classSetState = "org.apache.spark.launcher.LauncherProtocol$SetState"
	classStop     = "org.apache.spark.launcher.LauncherProtocol$Stop"
	classState    = "org.apache.spark.launcher.SparkAppHandle$State"
)

const (
	// maxMessage bounds what is read from the parent. Stop takes some 130 bytes.
	maxMessage = 4 << 10
	// ioTimeout bounds the connection's set-up and each write.
	ioTimeout = 10 * time.Second
)

// A State is one of SparkAppHandle.State.
type State string

// The states that a child reports.
const (
	Submitted State = "SUBMITTED"
	Running   State = "RUNNING"
	Finished  State = "FINISHED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// A Server is a parent that has not been called yet. A nil one stands for none.
type Server struct {
	address string
	classes javaser.Classes
	hello   []byte
}

// New only reads the launcher's jar. The messages declare no serialVersionUID,
// so it has to be worked out from their classes.
func New(jar, sparkVersion, port, secret string) (*Server, error) {
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fmt.Errorf("%q is not a port", port)
	}
	classes, err := javaser.Load(jar, classHello, classSetAppID, classSetState)
	if err != nil {
		return nil, err
	}
	s := &Server{address: net.JoinHostPort("127.0.0.1", port), classes: classes}
	s.hello, err = classes.Encode(&javaser.Object{Class: classHello, Fields: map[string]any{"secret": secret, "sparkVersion": sparkVersion}})
	// A build whose messages have other fields is found now, while the JVM can still take over.
	_, errID := classes.Encode(setAppID(""))
	_, errState := classes.Encode(setState(Running))
	return s, errors.Join(err, errID, errState)
}

func setAppID(id string) *javaser.Object {
	return &javaser.Object{Class: classSetAppID, Fields: map[string]any{"appId": id}}
}

func setState(state State) *javaser.Object {
	return &javaser.Object{Class: classSetState, Fields: map[string]any{"state": javaser.Enum{Class: classState, Name: string(state)}}}
}

// A Conn reports to the parent. It is safe for concurrent use, and a nil one
// does nothing. A parent may hang up at any time, which is no reason to stop
// following the job, so failures to send are not reported.
type Conn struct {
	// Stop ends when the parent asks for the application to be stopped.
	Stop context.Context

	classes javaser.Classes
	mu      sync.Mutex
	conn    *net.TCPConn
	state   State
	// hungUp is closed when the parent has closed its side.
	hungUp chan struct{}
}

// Dial connects and says hello.
func (s *Server) Dial(ctx context.Context) (*Conn, error) {
	if s == nil {
		return nil, nil
	}
	conn, err := (&net.Dialer{Timeout: ioTimeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, fmt.Errorf("connecting to the SparkLauncher: %w", err)
	}
	stop, cancel := context.WithCancel(context.Background())
	c := &Conn{Stop: stop, classes: s.classes, conn: conn.(*net.TCPConn), hungUp: make(chan struct{})}
	c.write(s.hello)
	go func() {
		if readStop(conn) == nil {
			cancel()
		}
		_, _ = io.Copy(io.Discard, conn) // Any failure ends the connection too.
		close(c.hungUp)
	}()
	return c, nil
}

// Close waits until the parent has read all and hung up. A parent that sees its
// child exit before it has read Hello drops every message, and calls the job lost.
func (c *Conn) Close() {
	if c == nil {
		return
	}
	defer c.conn.Close()
	if c.conn.CloseWrite() == nil && c.conn.SetReadDeadline(time.Now().Add(ioTimeout)) == nil {
		<-c.hungUp
	}
}

// readStop returns nil if the parent's first message is Stop. Messages have no
// length in front, so what has arrived is decoded until it is whole.
func readStop(r io.Reader) error {
	buffer := make([]byte, maxMessage)
	for filled := 0; filled < len(buffer); {
		n, err := io.ReadAtLeast(r, buffer[filled:], 1)
		if err != nil {
			return err
		}
		filled += n
		message, err := javaser.Decode(buffer[:filled])
		switch object, _ := message.(*javaser.Object); {
		case errors.Is(err, io.ErrUnexpectedEOF):
		case err != nil:
			return err
		case object == nil || object.Class != classStop:
			return errors.New("the message is not Stop")
		default:
			return nil
		}
	}
	return fmt.Errorf("the message is larger than the limit of %d bytes", maxMessage)
}

// SetAppID tells the parent the application's id.
func (c *Conn) SetAppID(id string) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.send(setAppID(id))
}

// SetState tells the parent of a state that differs from the last one.
func (c *Conn) SetState(state State) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if state != c.state {
		c.state = state
		c.send(setState(state))
	}
}

func (c *Conn) send(message *javaser.Object) {
	encoded, _ := c.classes.EncodeNext(message) // New has encoded one of each kind.
	c.write(encoded)
}

func (c *Conn) write(encoded []byte) {
	_ = c.conn.SetWriteDeadline(time.Now().Add(ioTimeout)) // The write fails too if this does.
	if _, err := c.conn.Write(encoded); err != nil {
		c.conn.Close()
	}
}
