// Package kubeapi makes the few calls to a Kubernetes API server that a
// submission needs. client-go supplies the credentials and the transport; the
// requests are made here, to know of each failure whether it may have had effect.
package kubeapi

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A Client is safe for concurrent use.
type Client struct {
	// Namespace is the one that the credentials name, if they name one.
	Namespace string

	server    string
	transport http.RoundTripper
	timeout   time.Duration
	log       *sparklog.Logger
	// The first request closes connected once it has a connection to share.
	dialing   atomic.Bool
	connected chan struct{}
}

// New reads the credentials for a k8s:// master. It returns a *diag.NeedsJVM
// for those that only stock's client can use.
func New(host *env.Host, master string, settings map[string]string, log *sparklog.Logger) (*Client, error) {
	conf := sparkconf.New(settings, host.Vars)
	config, namespace, err := credentials(host, conf)
	if err != nil {
		return nil, err
	}
	server := strings.TrimPrefix(master, "k8s://")
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	millis := func(key string) time.Duration {
		// Stock takes 0 for no limit; an hour keeps one.
		return cmp.Or(time.Duration(max(conf.Int(key, 10_000), 0))*time.Millisecond, time.Hour)
	}
	c := &Client{Namespace: namespace, server: strings.TrimRight(server, "/"), log: log, connected: make(chan struct{})}
	c.timeout = millis("spark.kubernetes.submission.requestTimeout")
	config.Dial = (&net.Dialer{Timeout: millis("spark.kubernetes.submission.connectionTimeout"), KeepAlive: 30 * time.Second}).DialContext
	if err := conf.Err(); err != nil {
		return nil, err
	}
	config.Host, config.UserAgent = c.server, "firesteel"
	config.DisableCompression = true
	if config.Proxy == nil {
		config.Proxy = proxyFrom(host.Vars)
	}
	if c.transport, err = rest.TransportFor(config); err != nil {
		return nil, fmt.Errorf("credentials for %s: %w", c.server, err)
	}
	return c, nil
}

func proxyFrom(vars env.Vars) func(*http.Request) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(vars[name], vars[strings.ToLower(name)]) }
	choose := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(either("HTTP_PROXY"), either("ALL_PROXY")),
		HTTPSProxy: cmp.Or(either("HTTPS_PROXY"), either("ALL_PROXY")),
		NoProxy:    either("NO_PROXY"),
	}).ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}

// Close drops the connections that are not in use.
func (c *Client) Close() { utilnet.CloseIdleConnectionsFor(c.transport) }
