package bucket

import (
	"net/url"
	"strings"
)

// Escape percent-encodes all but RFC 3986's unreserved characters, which is the
// one spelling that every store reads, and signs, the same way.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// EscapePath is Escape for each name in a path.
func EscapePath(path string) string { return strings.ReplaceAll(Escape(path), "%2F", "/") }

// WithQuery appends a query that is escaped as by Escape.
func WithQuery(address string, query url.Values) string {
	if len(query) == 0 {
		return address
	}
	return address + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}
