package keystore_test

import (
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/java"
	"github.com/firesteel-spark/firesteel/internal/java/keystore"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestStoresMadeByKeytool(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	for format, passwords := range map[string][]string{"JKS": {"changeit", ""}, "PKCS12": {"changeit"}} {
		path := lab.TrustStore(t, format, "changeit", authority)
		host := &env.Host{Dir: filepath.Dir(path)}
		for _, password := range []string{"changeit", "", "wrong"} {
			pool, err := keystore.JVMTrust(host, java.Properties{
				"javax.net.ssl.trustStore": filepath.Base(path), "javax.net.ssl.trustStorePassword": password,
			})
			if !slices.Contains(passwords, password) {
				if _, refused := errors.AsType[*diag.NeedsJVM](err); !refused {
					t.Errorf("%s with the password %q: got %v, want a refusal", format, password, err)
				}
				continue
			}
			if err != nil {
				t.Fatalf("%s with the password %q: %v", format, password, err)
			}
			if want := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs; !pool.Equal(want) {
				t.Errorf("%s: the pool does not hold just the server's certificate", format)
			}
		}
		content := lab.ReadFile(t, path)
		for size := 0; size < len(content); size += 17 {
			if _, err := keystore.Pool(lab.WriteFile(t, path, content[:size]), "changeit"); err == nil {
				t.Errorf("%s: the first %d bytes pass for a store", format, size)
			}
		}
	}
}

func TestNoOptionMeansTheSystemsRoots(t *testing.T) {
	if pool, err := keystore.JVMTrust(&env.Host{}, nil); pool != nil || err != nil {
		t.Errorf("got %v, %v", pool, err)
	}
}
