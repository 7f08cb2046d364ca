package standalone

import (
	"context"
	"errors"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/java/javaser"
)

const masterEndpoint = "Master"

// connect opens a connection and checks that there is a master behind it.
func (m *master) connect(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.timeout, errSilent)
	defer cancel()
	check, err := m.codec.encode(message(checkExistence, fields{"name": masterEndpoint}))
	if err != nil {
		return nil, err
	}
	conn, err := dial(ctx, m.base.Hostname(), m.base.Port())
	if err != nil {
		return nil, err
	}
	exists, err := conn.ask(ctx, "endpoint-verifier", check)
	if err == nil && !javaser.Field[bool](exists, "value") {
		err = errors.New("the server is a Spark process, but not a master")
	}
	if err != nil {
		conn.Close()
		return nil, m.explain(err)
	}
	m.speaksRPC.Store(true)
	return conn, nil
}

func (m *master) explain(err error) error {
	_, rejected := errors.AsType[rejection](err)
	switch {
	case errors.Is(err, errHTTP):
		return diag.Hint(err, "for the master's REST port, add --conf spark.master.rest.enabled=true; its RPC port is usually 7077")
	case rejected && (strings.Contains(err.Error(), "InvalidClassException") || strings.Contains(err.Error(), "ClassNotFoundException")):
		return diag.Hint(err, "RPC needs the same Spark release on both sides, and this one is %s; the REST gateway does not", m.Host.Build())
	case rejected:
		return diag.Hint(err, "if the master requires spark.authenticate, set that here too")
	}
	return err
}

// provesRPC reports whether the port answers in Spark's frames, and so cannot
// have acted on an HTTP request. It needs no jars: it writes to an endpoint
// that does not exist.
func (m *master) provesRPC(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	conn, err := dial(ctx, m.base.Hostname(), m.base.Port())
	if err != nil {
		return false
	}
	defer conn.Close()
	null, _ := javaser.Classes{}.Encode(nil) // Null needs no class.
	_, err = conn.ask(ctx, "no-such-endpoint", null)
	_, rejected := errors.AsType[rejection](err)
	return rejected
}

// callRPC sends a message that may be repeated safely.
func (m *master) callRPC(ctx context.Context, serialized []byte) (any, error) {
	select {
	case conn := <-m.idle:
		// The master may have closed it in the meantime.
		if value, err := m.send(ctx, conn, serialized); err == nil || errors.Is(err, errSilent) {
			return value, err
		}
	default:
	}
	conn, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	return m.send(ctx, conn, serialized)
}

// send asks the master once, and then keeps or closes the connection.
func (m *master) send(ctx context.Context, conn *connection, serialized []byte) (any, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.timeout, errSilent)
	defer cancel()
	value, err := conn.ask(ctx, masterEndpoint, serialized)
	if err == nil && ctx.Err() == nil {
		select {
		case m.idle <- conn:
			if m.closed.Load() {
				m.hangUp()
			}
			return value, nil
		default:
		}
	}
	conn.Close()
	return value, m.explain(err)
}

func (m *master) hangUp() {
	select {
	case conn := <-m.idle:
		conn.Close()
	default:
	}
}
