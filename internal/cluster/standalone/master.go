package standalone

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
)

// A master is one entry of the master URL. The URL does not tell which of the
// two gateways its port belongs to.
type master struct {
	*client
	base *url.URL
	// speaksRPC is set once the port has proved to be the RPC gateway.
	speaksRPC atomic.Bool
	// idle keeps one RPC connection between requests.
	idle chan *connection
}

func (m *master) String() string { return "spark://" + m.base.Host + m.base.Path }

func cannotConnect(why error) error { return fmt.Errorf("Unable to connect to server: %w", why) }

// A refusal is the answer of a server that will not deal with a request.
type refusal string

func (r refusal) Error() string { return string(r) }

// A question is a request about a driver that may be repeated safely.
type question func(m *master, ctx context.Context, id string) (reply, error)

// ask puts a question to each master, the last known leader first, until one
// answers as the leader.
func (c *client) ask(ctx context.Context, q question, id string) (reply, error) {
	var faults error
	first := int(c.active.Load())
	for n := range c.masters {
		i := (first + n) % len(c.masters)
		answer, err := q(c.masters[i], ctx, id)
		if err == nil && answer.fromStandby() {
			err = refusal(answer.cause())
		}
		if err == nil {
			c.active.Store(int32(i))
			return answer, nil
		}
		if ctx.Err() != nil {
			return reply{}, ctx.Err()
		}
		faults = errors.Join(faults, fmt.Errorf("%s: %w", c.masters[i], err))
	}
	return reply{}, cluster.Mark(cannotConnect(faults), cluster.ErrRetryable)
}

func (m *master) status(ctx context.Context, id string) (reply, error) {
	return m.byEitherGateway(ctx, http.MethodGet, "status", requestDriverStatus, statusResponse, id)
}

func (m *master) kill(ctx context.Context, id string) (reply, error) {
	return m.byEitherGateway(ctx, http.MethodPost, "kill", requestKillDriver, killResponse, id)
}

// byEitherGateway tries REST first, which is all that stock does. The RPC
// gateway hangs up on an HTTP request.
func (m *master) byEitherGateway(ctx context.Context, method, path, class, action, id string) (reply, error) {
	if !m.speaksRPC.Load() {
		answer, err := m.callREST(ctx, method, path+"/"+url.PathEscape(id), nil, action)
		if !errors.Is(err, errHungUp) {
			return answer, err
		}
		if m.secured != "" {
			return reply{}, diag.Hint(err, "with %s, --status and --kill need the master's REST port", m.secured)
		}
		if !m.provesRPC(ctx) {
			return reply{}, err
		}
	}
	request, err := m.codec.encode(message(class, fields{"driverId": id}))
	if err != nil {
		return reply{}, err
	}
	value, err := m.callRPC(ctx, request)
	if err != nil {
		return reply{}, err
	}
	answer, err := m.codec.reply(value, action)
	answer.SubmissionID = id
	return answer, err
}
