package lab

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/env"
)

// The bearer tokens that a Kubernetes knows.
const (
	// AdminToken may do anything.
	AdminToken = "admin-token"
	// SparkToken is the user "spark", who may do in every namespace what stock needs to.
	SparkToken = "spark-token"
	// UserToken is the user "submitter", who has no rights until a test grants them.
	UserToken = "submitter-token"
)

// Kubernetes is a real API server and its etcd. There is no scheduler and no
// kubelet: a test moves pods along with StartPod, Log and EndPod.
type Kubernetes struct {
	// URL is https://127.0.0.1:PORT, and Master the same as Spark takes it.
	URL, Master string
	// CAFile verifies the server.
	CAFile string
	// Client trusts the server, and sends no credentials.
	Client *http.Client

	t        testing.TB
	bin, dir string
	identity kubeIdentity
	flags    []string
	server   *Process
	node     sync.Once
	logs     sync.Map
}

// StartKubernetes starts an API server that lives as long as the test.
func StartKubernetes(t testing.TB) *Kubernetes {
	t.Helper()
	k := &Kubernetes{t: t, dir: t.TempDir()}
	k.bin = Conda(t, "kubernetes-1.34.3", "--no-deps", "kubernetes-server=1.34.3", "etcd=3.4.16")
	k.identity = newKubeIdentity(t, k.dir)
	port := strconv.Itoa(FreePort(t))
	k.URL, k.CAFile = "https://127.0.0.1:"+port, k.identity.certFile
	k.Master = "k8s://" + k.URL
	roots := x509.NewCertPool()
	roots.AddCert(k.identity.pair.Leaf)
	k.Client = &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}}
	tokens := AdminToken + ",admin,1,system:masters\n" + UserToken + ",submitter,2\n" + SparkToken + ",spark,3\n"
	k.flags = []string{
		"--etcd-servers", k.startEtcd(),
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port,
		"--tls-cert-file", k.identity.certFile, "--tls-private-key-file", k.identity.keyFile,
		"--client-ca-file", k.identity.certFile,
		"--token-auth-file", WriteFile(t, filepath.Join(k.dir, "tokens.csv"), tokens),
		"--authorization-mode", "RBAC",
		"--service-account-issuer", k.URL,
		"--service-account-key-file", k.identity.keyFile, "--service-account-signing-key-file", k.identity.keyFile,
		"--service-cluster-ip-range", "10.96.0.0/16",
		// These two wait for controllers that do not run here.
		"--disable-admission-plugins", "ServiceAccount,StorageObjectInUseProtection",
		// OpenShift has this one on.
		"--enable-admission-plugins", "OwnerReferencesPermissionEnforcement",
		"--endpoint-reconciler-type", "none",
		// The cache needs a newer etcd than conda-forge has.
		"--watch-cache=false",
	}
	k.Start()
	k.Grant(t, "", "spark", stockRights...)
	return k
}

func (k *Kubernetes) startEtcd() string {
	client := fmt.Sprintf("http://127.0.0.1:%d", FreePort(k.t))
	peer := fmt.Sprintf("http://127.0.0.1:%d", FreePort(k.t))
	Start(k.t, Command(env.Vars{}, filepath.Join(k.bin, "etcd"), "--data-dir", filepath.Join(k.dir, "etcd"),
		"--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer,
	)).Await("serving insecure client requests")
	return client
}

// Stop kills the API server. Its objects stay in etcd.
func (k *Kubernetes) Stop() { k.server.Kill() }

// Start starts the API server, on the same port as before.
func (k *Kubernetes) Start() {
	k.t.Helper()
	k.server = Start(k.t, Command(env.Vars{}, filepath.Join(k.bin, "kube-apiserver"), k.flags...))
	Eventually(k.t, "the API server", func() bool {
		select {
		case <-k.server.done:
			k.t.Fatalf("the API server ended:\n%s", k.server.Output())
		case <-time.After(200 * time.Millisecond):
		}
		ready, _, _ := k.try(AdminToken, http.MethodGet, "/readyz", nil)
		namespace, _, _ := k.try(AdminToken, http.MethodGet, "/api/v1/namespaces/default", nil)
		return ready == http.StatusOK && namespace == http.StatusOK
	})
}

// CollectGarbage runs Kubernetes' own garbage collector until the test ends.
func (k *Kubernetes) CollectGarbage(t testing.TB) {
	t.Helper()
	vars := env.Vars{"KUBECONFIG": filepath.Join(t.TempDir(), "kubeconfig")}
	k.ConfigureAs(t, vars, AdminToken)
	Start(t, Command(env.Vars{}, filepath.Join(k.bin, "kube-controller-manager"), "--kubeconfig", vars["KUBECONFIG"],
		"--controllers", "garbage-collector-controller", "--leader-elect=false", "--secure-port", "0"))
}

// Configure writes a kubeconfig with SparkToken where vars, from Vars, look for it.
func (k *Kubernetes) Configure(t testing.TB, vars env.Vars) {
	t.Helper()
	k.ConfigureAs(t, vars, SparkToken)
}

// ConfigureAs is Configure with another token.
func (k *Kubernetes) ConfigureAs(t testing.TB, vars env.Vars, token string) {
	t.Helper()
	vars["KUBERNETES_AUTH_TRYSERVICEACCOUNT"] = "false"
	WriteFile(t, vars["KUBECONFIG"], fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: me, user: {token: %s}}]
contexts: [{name: lab, context: {cluster: lab, user: me}}]
`, k.URL, k.CAFile, token))
}

// Certificate returns the files of an administrator's client certificate. It
// is also the server's, so a proxy can serve with it.
func (k *Kubernetes) Certificate() (certFile, keyFile string) {
	return k.identity.certFile, k.identity.keyFile
}

// Do calls the API as the administrator, and decodes the reply into result
// unless that is nil. The body is JSON text or a value to encode; for PATCH it
// is a merge patch.
func (k *Kubernetes) Do(t testing.TB, method, path string, body, result any) {
	t.Helper()
	k.DoAs(t, AdminToken, method, path, body, result)
}

// DoAs is Do with another token.
func (k *Kubernetes) DoAs(t testing.TB, token, method, path string, body, result any) {
	t.Helper()
	status, reply, err := k.try(token, method, path, body)
	if err == nil && status < http.StatusMultipleChoices && result != nil {
		err = json.Unmarshal(reply, result)
	}
	if err != nil || status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %d %v\n%s", method, path, status, err, reply)
	}
}

func (k *Kubernetes) try(token, method, path string, body any) (status int, reply []byte, err error) {
	var content []byte
	if text, ok := body.(string); ok {
		content = []byte(text)
	} else if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return 0, nil, err
		}
	}
	request, err := http.NewRequest(method, k.URL+path, bytes.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := k.Client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// Namespace creates a namespace and returns its name.
func (k *Kubernetes) Namespace(t testing.TB, name string) string {
	t.Helper()
	k.Do(t, http.MethodPost, "/api/v1/namespaces", fmt.Sprintf(`{"metadata":{"name":%q}}`, name), nil)
	return name
}
