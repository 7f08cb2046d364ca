package kubeapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

const (
	// retries and firstPause are stock's.
	retries    = 3
	firstPause = 100 * time.Millisecond
	// maxPause bounds what a server can ask for with Retry-After.
	maxPause = 30 * time.Second
	// writeGrace is how long a write may go on after its context has ended, so
	// that the caller learns whether there is something to undo.
	writeGrace = 2 * time.Second
	// maxReply is far above a page of pods.
	maxReply = 256 << 20
)

// call sends a request until it has an answer that is not a passing fault.
func (c *Client) call(ctx context.Context, method, path string, body, result any) (err error) {
	var content []byte
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	attemptCtx := ctx
	if method != http.MethodGet {
		var cancel context.CancelFunc
		attemptCtx, cancel = context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(writeGrace, cancel) })()
	}
	doubt := false
	for attempt := 0; ; attempt++ {
		failure := c.attempt(attemptCtx, method, path, content, result)
		if failure == nil {
			return nil
		}
		doubt = doubt || failure.Doubt
		failure.Doubt = doubt
		if attempt == retries || !failure.passing() {
			return failure
		}
		select {
		case <-ctx.Done():
			return failure
		case <-time.After(max(firstPause<<attempt, min(failure.RetryAfter, maxPause))):
		}
	}
}

func (c *Client) attempt(ctx context.Context, method, path string, content []byte, result any) *Error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	body, failure := c.send(ctx, method, path, content)
	if failure != nil {
		return failure
	}
	defer body.Close()
	reply, err := io.ReadAll(io.LimitReader(body, maxReply))
	if err == nil && result != nil {
		err = json.Unmarshal(reply, result)
	}
	if err != nil {
		return &Error{method: method, url: c.server + path, cause: err, Doubt: true}
	}
	return nil
}

// open starts a long reply, which has the usual time to begin, and life to end.
func (c *Client) open(ctx context.Context, path string, life time.Duration) (io.ReadCloser, error) {
	ctx, cancel := context.WithTimeout(ctx, life)
	defer time.AfterFunc(c.timeout, cancel).Stop()
	body, failure := c.send(ctx, http.MethodGet, path, nil)
	if failure != nil {
		cancel()
		return nil, failure
	}
	return stream{body, cancel}, nil
}

type stream struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (s stream) Close() error {
	defer s.cancel()
	return s.ReadCloser.Close()
}

// send makes one request and returns the body of a reply that is a success.
func (c *Client) send(ctx context.Context, method, path string, content []byte) (io.ReadCloser, *Error) {
	failure := &Error{method: method, url: c.server + path}
	ready := c.takeTurn(ctx)
	defer ready()
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		sent.Store(true)
		ready()
	}})
	request, err := http.NewRequestWithContext(ctx, method, failure.url, bytes.NewReader(content))
	if err != nil {
		failure.cause = err
		return nil, failure
	}
	request.Header.Set("Accept", "application/json, */*")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	} else if content != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.roundTrip(request)
	if err != nil {
		failure.cause, failure.Doubt = err, sent.Load()
		return nil, failure
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		failure.read(response)
		return nil, failure
	}
	warnings, _ := utilnet.ParseWarningHeaders(response.Header["Warning"])
	for _, warning := range warnings {
		if method == http.MethodPost {
			c.log.Printf("warning: the API server says: %s", warning.Text)
		}
	}
	return response.Body, nil
}

// takeTurn holds requests back until the first has a connection, which HTTP/2
// lets them share. Otherwise each would pay for a TLS handshake of its own.
func (c *Client) takeTurn(ctx context.Context) (ready func()) {
	if c.dialing.CompareAndSwap(false, true) {
		return sync.OnceFunc(func() { close(c.connected) })
	}
	select {
	case <-c.connected:
	case <-ctx.Done():
	}
	return func() {}
}

// roundTrip gives up with the request's context, which client-go does not do
// while a credential plugin hangs.
func (c *Client) roundTrip(request *http.Request) (response *http.Response, err error) {
	type reply struct {
		response *http.Response
		err      error
	}
	replies := make(chan reply, 1)
	go func() {
		response, err := c.transport.RoundTrip(request) //nolint:bodyclose // The caller does, or the end of the context.
		replies <- reply{response, err}
	}()
	select {
	case r := <-replies:
		return r.response, r.err
	case <-request.Context().Done():
		if err = request.Context().Err(); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %v: %w", c.timeout, err)
		}
		return nil, err
	}
}
