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
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/cluster"
)

const (
	// maxDoublings bounds the growth of the pause between tries, as in stock.
	maxDoublings = 5
	// maxPause bounds what a server can ask for with Retry-After.
	maxPause = 30 * time.Second
	// writeGrace is how long a write may go on after its context has ended, so
	// that the caller learns whether there is something to undo.
	writeGrace = 2 * time.Second
	// maxReply is far above a page of pods.
	maxReply = 256 << 20
)

type request struct {
	method, path string
	body         []byte
	// stream lets the reply last for as long as it likes, once it has begun.
	stream bool
}

// call sends a request until it has an answer that is not a passing fault. It
// also reports whether a try that failed may have had, or may yet have, effect.
func (c *Client) call(ctx context.Context, method, path string, body, result any) (unsettled bool, err error) {
	r := request{method: method, path: path}
	if body != nil {
		if r.body, err = json.Marshal(body); err != nil {
			return false, err
		}
	}
	if err := c.Login(ctx); err != nil {
		return false, err
	}
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	tryCtx := ctx
	if method != http.MethodGet {
		var cancel context.CancelFunc
		tryCtx, cancel = clock.WithGrace(ctx, writeGrace)
		defer cancel()
	}
	for try := 0; ; try++ {
		failure := c.try(tryCtx, r, result)
		if failure == nil {
			return unsettled, nil
		}
		unsettled = unsettled || failure.mayHaveApplied
		pause := max(c.backoff.Pause(try), min(failure.RetryAfter, maxPause))
		if try == c.retries || !failure.Retryable() || clock.Sleep(ctx, pause) != nil {
			return unsettled, failure
		}
	}
}

func (c *Client) try(ctx context.Context, r request, result any) *Error {
	body, failure := c.authenticated(ctx, r)
	if failure != nil {
		return failure
	}
	defer body.Close()
	reply, err := io.ReadAll(io.LimitReader(body, maxReply))
	if err == nil && result != nil {
		err = json.Unmarshal(reply, result)
	}
	if err != nil {
		if !withdrawn(ctx) {
			c.Reconnect()
		}
		return &Error{method: r.method, url: c.url(r), cause: err, mayHaveApplied: true}
	}
	return nil
}

// open starts a long reply, which has the usual time to begin.
func (c *Client) open(ctx context.Context, path string) (io.ReadCloser, error) {
	body, failure := c.authenticated(ctx, request{method: http.MethodGet, path: path, stream: true})
	if failure != nil {
		return nil, failure
	}
	return body, nil
}

func (c *Client) url(r request) string { return c.server.String() + r.path }

// authenticated sends a request, and after a 401 once more if there are new credentials.
func (c *Client) authenticated(ctx context.Context, r request) (io.ReadCloser, *Error) {
	creds, err := c.login(ctx, nil)
	if err != nil {
		return nil, &Error{method: r.method, url: c.url(r), cause: err}
	}
	body, failure := c.send(ctx, creds, r)
	if failure == nil || failure.Code != http.StatusUnauthorized {
		return body, failure
	}
	renewed, err := c.login(ctx, creds)
	if err != nil || renewed.authorization == creds.authorization && renewed.endpoint == creds.endpoint {
		return nil, failure
	}
	return c.send(ctx, renewed, r)
}

// send makes one request and returns the body of a reply that is a success.
func (c *Client) send(ctx context.Context, creds *credentials, r request) (io.ReadCloser, *Error) {
	link := c.acquire(creds)
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(c.timeout, func() { cancel(fmt.Errorf("no answer within %v: %w", c.timeout, context.DeadlineExceeded)) })
	done := sync.OnceFunc(func() {
		timer.Stop()
		cancel(nil)
		link.release()
	})
	failure := &Error{method: r.method, url: c.url(r)}
	response, sent, err := c.roundTrip(ctx, link, creds, r) //nolint:bodyclose // Closing the reply does.
	if err != nil {
		if !withdrawn(ctx) {
			link.retire()
		}
		done()
		failure.cause, failure.mayHaveApplied = err, sent
		return nil, failure
	}
	body := reply{response.Body, done}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer body.Close()
		failure.read(response)
		return nil, failure
	}
	if r.stream {
		timer.Stop()
	}
	if r.method == http.MethodPost {
		c.printWarnings(response.Header)
	}
	return body, nil
}

// withdrawn reports whether a request was given up through no fault of its connection, which others share.
func withdrawn(ctx context.Context) bool { return errors.Is(context.Cause(ctx), cluster.ErrWithdrawn) }

// roundTrip also reports whether any of the request may have left this machine.
func (c *Client) roundTrip(ctx context.Context, link *link, creds *credentials, r request) (*http.Response, bool, error) {
	ready := link.takeTurn(ctx)
	defer ready()
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		sent.Store(true)
		ready()
	}})
	request, err := http.NewRequestWithContext(ctx, r.method, c.url(r), bytes.NewReader(r.body))
	if err != nil {
		return nil, false, err
	}
	request.Header.Set("User-Agent", "firesteel")
	request.Header.Set("Accept", "application/json, */*")
	if creds.authorization != "" {
		request.Header.Set("Authorization", creds.authorization)
	}
	if r.method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	} else if r.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := link.transport.RoundTrip(request)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return response, sent.Load(), err
}

// printWarnings takes headers of the form: 299 - "text".
func (c *Client) printWarnings(header http.Header) {
	for _, warning := range header["Warning"] {
		if text, err := strconv.Unquote(strings.TrimPrefix(warning, "299 - ")); err == nil {
			c.target.Log.Printf("warning: the API server says: %s", text)
		}
	}
}

// A reply is a body that frees its request's resources when it is closed.
type reply struct {
	io.ReadCloser
	done func()
}

func (r reply) Close() error {
	defer r.done()
	return r.ReadCloser.Close()
}
