package s3

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/storage/bucket"
)

// endpoint says where a bucket is.
type endpoint struct {
	name string
	// server is nil for Amazon's own, whose host depends on the region.
	server    *url.URL
	pathStyle bool
}

func (e endpoint) url(region, key string) string {
	server := e.server
	if server == nil {
		server = &url.URL{Scheme: "https", Host: amazonHost("s3", region)}
	}
	host, path := server.Host, strings.TrimSuffix(server.EscapedPath(), "/")
	// No certificate covers a bucket's name with a dot in it.
	_, notAddress := netip.ParseAddr(server.Hostname())
	if e.pathStyle || notAddress == nil || !isHostLabel(e.name) {
		path += "/" + bucket.Escape(e.name)
	} else {
		host = e.name + "." + host
	}
	if key != "" || path == "" {
		path += "/" + bucket.EscapePath(key)
	}
	return server.Scheme + "://" + host + path
}

func amazonHost(service, region string) string {
	host := service + "." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		host += ".cn"
	}
	return host
}

func isHostLabel(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// regionOf returns the region that a host such as s3.eu-west-1.amazonaws.com names, or "".
func regionOf(host string) string {
	labels := strings.Split(host, ".")
	labels = slices.DeleteFunc(labels, func(label string) bool { return label == "vpce" })
	if at := slices.Index(labels, "amazonaws"); at > 0 && strings.Count(strings.TrimPrefix(labels[at-1], "s3-"), "-") >= 2 {
		return strings.TrimPrefix(labels[at-1], "s3-")
	}
	return ""
}
