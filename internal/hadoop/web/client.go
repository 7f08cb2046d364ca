// Package web is a client of the web ports of Hadoop's servers.
//
// Each request names its user in the query, which is all that simple
// authentication wants. A server that answers 401 and asks for Negotiate gets
// the request again with a Kerberos token (SPNEGO), and later requests to it
// carry one from the start. Like Java's, the client ignores http_proxy.
package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
)

// Client makes requests as one user. It is safe for concurrent use.
type Client struct {
	conf *hadoop.Conf
	user *hadoop.User

	plain *http.Transport
	// secure is made when it is first needed, since a trust store takes time to read.
	secure func() (*http.Transport, error)
	// kerberized holds each host:port that has asked for Negotiate.
	kerberized sync.Map

	mu         sync.Mutex
	transports []*http.Transport
}

// New returns a client. It has no side effect.
func New(conf *hadoop.Conf, user *hadoop.User) *Client {
	c := &Client{conf: conf, user: user}
	c.plain = c.newTransport(nil)
	c.secure = sync.OnceValues(func() (*http.Transport, error) {
		roots, err := conf.TrustedRoots(user.Hide)
		return c.newTransport(&tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}), err
	})
	return c
}

func (c *Client) newTransport(config *tls.Config) *http.Transport {
	connect, answer := rpc.Timeouts(c.conf)
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: connect}).DialContext, TLSClientConfig: config,
		TLSHandshakeTimeout: connect, ResponseHeaderTimeout: answer, IdleConnTimeout: time.Minute,
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.transports = append(c.transports, transport)
	return transport
}

// Close closes idle connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
}

// Get follows redirects, and returns a response of any status. ctx also bounds
// the reading of the body. If Java might have got through, by another way to
// log in or to trust the server, the error wraps a *diag.NeedsJVM.
func (c *Client) Get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	return c.do(request)
}

// Post is Get with a body.
func (c *Client) Post(ctx context.Context, address, contentType string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	return c.do(request)
}

func (c *Client) do(request *http.Request) (*http.Response, error) {
	return (&http.Client{Transport: authenticator{c}}).Do(request)
}

// authenticator logs in at each hop of a redirect.
type authenticator struct{ *Client }

func (a authenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	if from := request.Response; from != nil && from.Request.URL.Scheme == "https" && request.URL.Scheme != "https" {
		return nil, errors.New("the server redirects from https to plain http")
	}
	_, kerberized := a.kerberized.Load(request.URL.Host)
	response, err := a.send(request, kerberized)
	if err != nil || kerberized || !asksForNegotiate(response) {
		return response, err
	}
	discard(response)
	a.kerberized.Store(request.URL.Host, true)
	return a.send(request, true)
}

func asksForNegotiate(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized && slices.ContainsFunc(response.Header.Values("WWW-Authenticate"),
		func(scheme string) bool { return strings.HasPrefix(strings.ToLower(scheme), "negotiate") })
}

// discard reads a short body to its end, so that the connection serves again.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	response.Body.Close()
}

func (c *Client) send(request *http.Request, withTicket bool) (response *http.Response, err error) {
	request = request.Clone(request.Context())
	if request.GetBody != nil { // A first attempt may have used the body up.
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	c.nameUser(request.URL)
	if withTicket {
		if err := c.negotiate(request); err != nil {
			return nil, err
		}
	}
	transport := c.plain
	if request.URL.Scheme == "https" {
		if transport, err = c.secure(); err != nil {
			return nil, err
		}
	}
	response, err = transport.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		// Java also has its own cacerts, and takes a host name from the common name.
		return nil, diag.Refuse("%s is not trusted: %v", request.URL.Host, err)
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		// Java offers older ciphers too.
		return nil, diag.Refuse("%s refuses the TLS handshake: %v", request.URL.Host, alert.Err)
	}
	return response, err
}

// nameUser adds the user to a query, unless a redirect has carried it over.
// Without Kerberos a proxy user simply goes by its own name, which also works
// at servers that know no doAs.
func (c *Client) nameUser(address *url.URL) {
	names := url.Values{"user.name": {c.user.Short}}
	if c.user.Real != nil && c.conf.Secure() {
		names = url.Values{"user.name": {c.user.Real.Short}, "doAs": {c.user.Short}}
	}
	for key := range address.Query() {
		names.Del(key)
	}
	address.RawQuery = strings.Trim(address.RawQuery+"&"+names.Encode(), "&")
}

// negotiate sends the bare Kerberos token, as Hadoop's own client does.
func (c *Client) negotiate(request *http.Request) error {
	service := hadoop.ServerPrincipal(request.Context(), "HTTP/_HOST", request.URL.Hostname())
	ticket, err := c.user.Ticket(request.Context(), service)
	if err != nil {
		return fmt.Errorf("%w: %w", rpc.ErrAuth, err)
	}
	token, _, err := ticket.Initiate()
	request.Header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
	return err
}
