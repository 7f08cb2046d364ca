package lab

import (
	"path/filepath"
	"testing"
)

// TrustStore has keytool make a store of one PEM certificate, in the format
// JKS or PKCS12, and returns its path.
func TrustStore(t testing.TB, format, password string, certificate []byte) string {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "truststore")
	keytool(t, "-importcert", "-noprompt", "-keystore", path, "-storetype", format, "-storepass", password,
		"-file", WriteFile(t, filepath.Join(dir, "certificate.pem"), string(certificate)))
	return path
}

func keytool(t testing.TB, args ...string) string {
	t.Helper()
	for _, option := range QuickJVM {
		args = append(args, "-J"+option)
	}
	result := Run(t, Command(Vars(t, ""), Need(t, "keytool", "install a JDK, release 17"), args...))
	Expect(t, result, 0)
	return result.Stdout
}
