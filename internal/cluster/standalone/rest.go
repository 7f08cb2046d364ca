package standalone

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
)

// maxReply is far above the largest reply, which is a stack trace.
const maxReply = 1 << 20

var (
	// errUnsent marks a request that provably had no effect.
	errUnsent = errors.New("no connection")
	// errHungUp marks a connection that ended with no HTTP response.
	errHungUp = errors.New("the server hung up")
	errSilent = errors.New("no response from server")
)

// callREST makes one request and expects a reply of the given kind.
func (m *master) callREST(ctx context.Context, method, path string, body []byte, action string) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.timeout, errSilent)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	address := strings.TrimSuffix(m.base.String(), "/") + "/v1/submissions/" + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return reply{}, fmt.Errorf("%w: %w", errUnsent, err)
	}
	if body != nil {
		request.Header = http.Header{"Content-Type": {"application/json"}, "charset": {"utf-8"}}
	}
	response, err := m.http.RoundTrip(request)
	switch {
	case err == nil:
		defer response.Body.Close()
		return readReply(response, action)
	case !connected.Load():
		return reply{}, fmt.Errorf("%w: %w", errUnsent, err)
	case ctx.Err() != nil:
		return reply{}, context.Cause(ctx)
	default:
		return reply{}, fmt.Errorf("%w: %w", errHungUp, err)
	}
}

func readReply(response *http.Response, action string) (reply, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return reply{}, fmt.Errorf("the response was cut short: %w", err)
	}
	text := strings.TrimSpace(strings.ToValidUTF8(string(body), "?"))
	switch {
	case response.StatusCode >= http.StatusInternalServerError:
		// The master may yet act on a request that its gateway gave up on.
		return reply{}, fmt.Errorf("the server responded with %s:\n%s", response.Status, text)
	case response.StatusCode >= http.StatusMultipleChoices:
		return reply{}, refusal(fmt.Sprintf("Server responded with error:\n%s %s", response.Status, text))
	}
	var answer reply
	if err := json.Unmarshal(body, &answer); err != nil {
		return reply{}, fmt.Errorf("malformed response received from server: %w", err)
	}
	switch answer.Action {
	case action:
		return answer, answer.check()
	case "ErrorResponse":
		return reply{}, refusal("Server responded with error:\n" + answer.Message)
	default:
		return reply{}, fmt.Errorf("the server responded with a message of unexpected type %q", answer.Action)
	}
}
