package lab

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// GCSRights are those that an upload in parallel parts needs, beside the rights to create and list objects.
var GCSRights = []string{"storage.buckets.get", "storage.objects.get", "storage.objects.delete"}

// Granting returns the same bucket behind a relay, which adds what Google documents
// and the emulator lacks: testPermissions, the refusal of a call without its right,
// and the limit of compose. intercept may be nil; it reports whether it has answered.
func (g *GCS) Granting(t testing.TB, rights []string, intercept func(http.ResponseWriter, *http.Request) bool) *GCS {
	emulator := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(g.Endpoint, "http://")})
	lacks := func(right string) bool { return !slices.Contains(rights, right) }
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The emulator refuses one that is cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		var list struct{ SourceObjects []any }
		switch compose := strings.HasSuffix(r.URL.Path, "/compose"); {
		case intercept != nil && intercept(w, r):
		case strings.HasSuffix(r.URL.Path, "/iam/testPermissions"):
			_ = json.NewEncoder(w).Encode(map[string]any{"permissions": slices.DeleteFunc(r.URL.Query()["permissions"], lacks)})
		case strings.HasSuffix(r.URL.Path, "/b/lab") && lacks("storage.buckets.get"),
			compose && lacks("storage.objects.get"), r.Method == http.MethodDelete && lacks("storage.objects.delete"):
			w.WriteHeader(http.StatusForbidden)
		case compose && (json.Unmarshal(body, &list) != nil || len(list.SourceObjects) > 32):
			w.WriteHeader(http.StatusBadRequest)
		default:
			emulator.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(relay.Close)
	return &GCS{Root: g.Root, Endpoint: relay.URL}
}
