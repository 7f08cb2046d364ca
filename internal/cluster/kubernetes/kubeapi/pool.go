package kubeapi

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// An endpoint is all that decides whether two clients may share a connection.
// A token is not part of it, since each request carries its own.
type endpoint struct {
	server, proxy, serverName string
	// ca, cert and key are PEM text.
	ca, cert, key string
	insecure      bool
	dialTimeout   time.Duration
}

// A link is the connections to an endpoint: usually one, which HTTP/2 shares
// between all the requests and watches of a program.
type link struct {
	endpoint  endpoint
	transport *http.Transport
	closeAll  context.CancelFunc
	// users is guarded by pool.
	users int
	// The first request closes connected once it has a connection to share.
	dialing   atomic.Bool
	connected chan struct{}
}

// pool has the link that new requests take, for each endpoint in use.
var pool struct {
	sync.Mutex
	links map[endpoint]*link
}

func acquireLink(to endpoint, config *tls.Config) *link {
	pool.Lock()
	defer pool.Unlock()
	if pool.links == nil {
		pool.links = map[endpoint]*link{}
	}
	if pool.links[to] == nil {
		pool.links[to] = newLink(to, config)
	}
	pool.links[to].users++
	return pool.links[to]
}

func newLink(to endpoint, config *tls.Config) *link {
	open, closeAll := context.WithCancel(context.Background())
	dialer := net.Dialer{Timeout: to.dialTimeout, KeepAlive: 30 * time.Second}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err == nil {
				context.AfterFunc(open, func() { conn.Close() })
			}
			return conn, err
		},
		TLSClientConfig:     config.Clone(),
		TLSHandshakeTimeout: to.dialTimeout,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 8,
		// A watch is silent for as long as its pod is. Pings find a dead connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 15 * time.Second},
	}
	if to.proxy != "" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(to.proxy) }
	}
	return &link{endpoint: to, transport: transport, closeAll: closeAll, connected: make(chan struct{})}
}

func (l *link) retain() {
	pool.Lock()
	defer pool.Unlock()
	l.users++
}

// release closes the connections after their last user.
func (l *link) release() {
	pool.Lock()
	defer pool.Unlock()
	if l.users--; l.users == 0 {
		l.leavePool()
		l.closeAll()
	}
}

// retire keeps new requests off a link that may have gone silent.
func (l *link) retire() {
	pool.Lock()
	defer pool.Unlock()
	l.leavePool()
}

func (l *link) leavePool() {
	if pool.links[l.endpoint] == l {
		delete(pool.links, l.endpoint)
	}
}

// takeTurn holds requests back until the first has a connection. Otherwise each
// would pay for a TLS handshake of its own.
func (l *link) takeTurn(ctx context.Context) (ready func()) {
	if l.dialing.CompareAndSwap(false, true) {
		return sync.OnceFunc(func() { close(l.connected) })
	}
	select {
	case <-l.connected:
	case <-ctx.Done():
	}
	return func() {}
}
