// Package keystore reads Java's trust stores, in the JKS and PKCS#12 formats.
package keystore

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/x509"
	"fmt"
	"slices"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/java"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// Options are the JVM options that JVMTrust honours.
const Options sparkconf.Patterns = `-Djavax.net.ssl.trustStore=* -Djavax.net.ssl.trustStorePassword=* -Djavax.net.ssl.trustStoreType=*`

// JVMTrust returns the certificates in the trust store that a JVM's options
// name. If they name none it returns nil, which stands for the system's roots.
func JVMTrust(host *env.Host, p java.Properties) (*x509.CertPool, error) {
	const key = "javax.net.ssl.trustStore"
	if p[key] == "" {
		return nil, nil
	}
	path := host.Abs(p[key])
	if !fileutil.IsRegular(path) {
		// A JVM falls back to its own cacerts, or to a provider that needs no file.
		return nil, diag.Refuse("%s names %s, which is not a file", key, path)
	}
	return Pool(path, p[key+"Password"])
}

// Pool returns the certificates that a store trusts. Its format is told by its
// content, as Java does. Java reads more formats and ciphers than these, so the
// error for a file that cannot be decoded is a *diag.NeedsJVM.
func Pool(path, password string) (*x509.CertPool, error) {
	content, err := fileutil.ReadFile(context.Background(), path)
	if err != nil {
		return nil, fmt.Errorf("reading the trust store: %w", err)
	}
	certificates, err := decode(content, password)
	if err != nil {
		return nil, diag.Refuse("the trust store %s is not a JKS or PKCS#12 file, or its password is wrong", path)
	}
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, nil
}

func decode(content []byte, password string) ([]*x509.Certificate, error) {
	const jksMagic = "\xfe\xed\xfe\xed"
	if bytes.HasPrefix(content, []byte(jksMagic)) && len(content) > sha1.Size {
		return decodeJKS(content, password)
	}
	return pkcs12.DecodeTrustStore(content, password)
}

func decodeJKS(content []byte, password string) ([]*x509.Certificate, error) {
	if password == "" {
		// Given no password, Java does not check the digest at the end of the
		// file. The library always does, so it gets the empty password's digest.
		body := slices.Clip(content[:len(content)-sha1.Size])
		digest := sha1.Sum(append([]byte("Mighty Aphrodite"), body...))
		content = append(body, digest[:]...)
	}
	store := jks.New()
	if err := store.Load(bytes.NewReader(content), []byte(password)); err != nil {
		return nil, err
	}
	var certificates []*x509.Certificate
	for _, alias := range store.Aliases() {
		entry, _ := store.GetTrustedCertificateEntry(alias)
		// Java also trusts the certificate of a private key.
		if chain, _ := store.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			entry.Certificate = chain[0]
		}
		// Old roots that Go cannot parse must not cost the others their trust.
		if certificate, err := x509.ParseCertificate(entry.Certificate.Content); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates, nil
}
