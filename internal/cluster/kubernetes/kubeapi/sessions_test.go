package kubeapi

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestSessionsAreResumedOnlyWhereSafe(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	cache := t.TempDir()
	trusted := endpoint{server: server.URL, ca: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}
	// connect is a new run of the program.
	connect := func(to endpoint) string {
		config, err := to.tlsConfig()
		if err != nil {
			t.Fatal(err)
		}
		keepSessions(config, to, func() (string, error) { return cache, nil })
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Get(server.URL)
		if err != nil {
			return "refused"
		}
		defer response.Body.Close()
		return fmt.Sprint(response.TLS.DidResume)
	}
	expect := func(what string, to endpoint, want ...string) {
		t.Helper()
		for i := range want {
			if got := connect(to); got != want[i] {
				t.Errorf("%s, connection %d: resumed is %s, want %s", what, i+1, got, want[i])
			}
		}
	}
	expect("a token", trusted, "false", "true", "true")
	files, _ := filepath.Glob(cache + "/*/*")
	if info, err := os.Stat(files[0]); err != nil || len(files) != 1 || info.Mode() != 0o600 {
		t.Fatalf("the cache has %v: %v", files, err)
	}
	expect("no authority", endpoint{server: server.URL}, "refused")
	expect("no verification", endpoint{server: server.URL, insecure: true}, "false", "false")
	expect("a client certificate", endpoint{server: server.URL, ca: trusted.ca, cert: "any"}, "false", "false")

	server.TLS.SetSessionTicketKeys([][32]byte{{1}})
	expect("a restarted server", trusted, "false", "true")
	if err := os.WriteFile(files[0], []byte(`{"State":"AAAA"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("a damaged file", trusted, "false", "true")
	if err := os.Chmod(cache, 0o777); err != nil {
		t.Fatal(err)
	}
	expect("a cache that others can change", trusted, "false", "false")
}
