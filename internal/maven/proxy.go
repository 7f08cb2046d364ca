package maven

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// proxy follows Java's properties, as stock does, and without them the
// variables that other programs read.
func (s *system) proxy(request *http.Request) (*url.URL, error) {
	scheme, vars := request.URL.Scheme, s.host.Vars
	host := s.properties[scheme+".proxyHost"]
	if host == "" {
		config := httpproxy.Config{
			HTTPProxy:  cmp.Or(vars["HTTP_PROXY"], vars["http_proxy"]),
			HTTPSProxy: cmp.Or(vars["HTTPS_PROXY"], vars["https_proxy"]),
			NoProxy:    cmp.Or(vars["NO_PROXY"], vars["no_proxy"]),
		}
		return config.ProxyFunc()(request.URL)
	}
	// Java leaves out loopback too, unless the list is set and empty.
	direct, set := s.properties["http.nonProxyHosts"]
	if !set || direct != "" {
		direct += "|localhost|127.*|::1"
	}
	for pattern := range strings.SplitSeq(strings.ToLower(direct), "|") {
		if match, _ := path.Match(strings.TrimSpace(pattern), strings.ToLower(request.URL.Hostname())); match {
			return nil, nil
		}
	}
	port := cmp.Or(s.properties[scheme+".proxyPort"], map[string]string{"http": "80", "https": "443"}[scheme])
	proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	for _, prefix := range []string{"http", scheme} {
		if user := s.properties[prefix+".proxyUser"]; user != "" {
			proxy.User = url.UserPassword(user, s.properties[prefix+".proxyPassword"])
		}
	}
	return proxy, nil
}
