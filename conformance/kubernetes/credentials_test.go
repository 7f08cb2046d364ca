package kubernetes

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// kubeconfig gives the job contexts of which "good" has this user, and the
// current one a token that the server does not know.
func (j *job) kubeconfig(cluster, user string) {
	lab.WriteFile(j.t, j.vars["KUBECONFIG"], fmt.Sprintf(`current-context: stale
clusters: [{name: lab, cluster: {server: "https://127.0.0.1:1", %s}}]
users: [{name: stale, user: {token: expired}}, {name: good, user: %s}]
contexts:
- {name: stale, context: {cluster: lab, user: stale}}
- {name: good, context: {cluster: lab, user: good, namespace: %s}}
`, cluster, user, j.namespace))
}

func (s *site) credentials(t *testing.T) {
	const submission, admin = "~authenticate.submission.", "{token: " + lab.AdminToken + "}"
	authority := "certificate-authority: " + s.CAFile
	cert, key := s.Certificate()
	tokenFile := lab.WriteFile(t, filepath.Join(t.TempDir(), "token"), lab.AdminToken+"\r\n")
	plugin := func(j *job, script string) {
		path := lab.WriteFile(j.t, filepath.Join(j.t.TempDir(), "get-token"), "#!/bin/sh\n"+script+"\n")
		if err := os.Chmod(path, 0o755); err != nil {
			j.t.Fatal(err)
		}
		j.vars["PATH"] += ":" + filepath.Dir(path)
		j.set("~context=good").kubeconfig(authority, "{exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: get-token}}")
	}
	for _, c := range []struct {
		name    string
		arrange func(j *job)
		failure []string
	}{
		{"context", func(j *job) { j.set("~context=good").kubeconfig(authority, admin) }, nil},
		{"expired", func(j *job) { j.kubeconfig(authority, admin) }, []string{"code=401", "hint:"}},
		{"unknown-context", func(j *job) { j.set("~context=absent") }, []string{`no context "absent"`}},
		{"broken-kubeconfig", func(j *job) { lab.WriteFile(j.t, j.vars["KUBECONFIG"], "users: [") }, []string{"kubeconfig", "line 1"}},
		{"kubeconfig-certificate", func(j *job) {
			j.set("~context=good").kubeconfig(authority, fmt.Sprintf("{client-certificate: %s, client-key: %s}", cert, key))
		}, nil},
		{"plugin", func(j *job) {
			lab.WriteFile(j.t, j.vars["SPARK_CONF_DIR"]+"/spark-env.sh", "export TOKEN="+lab.AdminToken+"\n")
			plugin(j, `echo '{"apiVersion":"client.authentication.k8s.io/v1beta1","kind":"ExecCredential","status":{"token":"'$TOKEN'"}}'`)
		}, nil},
		{"plugin-fails", func(j *job) { plugin(j, "echo log in first >&2; exit 3") }, []string{"log in first", "get-token failed"}},
		{"plugin-hangs", func(j *job) { plugin(j.set("~submission.requestTimeout=200"), "exec sleep 600 >/dev/null 2>&1") }, []string{"no answer within"}},
		{"service-account", func(j *job) {
			delete(j.vars, "KUBECONFIG")
			j.vars["KUBERNETES_AUTH_TRYSERVICEACCOUNT"], j.vars["KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN"] = "true", tokenFile
			lab.WriteFile(j.t, filepath.Join(filepath.Dir(tokenFile), "ca.crt"), lab.ReadFile(j.t, s.CAFile))
		}, nil},
		{"token-file", func(j *job) {
			delete(j.vars, "KUBECONFIG")
			j.set(submission+"oauthTokenFile="+tokenFile, submission+"caCertFile="+s.CAFile)
		}, nil},
		{"certificate", func(j *job) {
			delete(j.vars, "KUBECONFIG")
			j.set(submission+"clientCertFile="+cert, submission+"clientKeyFile="+key, submission+"caCertFile="+s.CAFile)
		}, nil},
		{"untrusted-server", func(j *job) { j.set("~context=good").kubeconfig("insecure-skip-tls-verify: true", admin) }, []string{"certificate", "hint:"}},
		{"trust-certificates", func(j *job) { j.set("~context=good", "~trust.certificates=true").kubeconfig("", admin) }, nil},
		{"auth-provider", func(j *job) {
			j.set("~context=good", "spark.firesteel.route=native").kubeconfig(authority, "{auth-provider: {name: oidc}}")
		}, []string{"auth-provider oidc"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			j := s.newJob(t, lab.Newest())
			c.arrange(j)
			if c.failure == nil {
				expect(t, j.submit(), 0)
				j.pod()
			} else {
				expect(t, j.submit(), 1, c.failure...)
				j.expectNothing()
			}
		})
	}
}

// submissionIDs tries the ids that have no namespace, and those that have no name.
func (s *site) submissionIDs(t *testing.T) {
	j := s.newJob(t, lab.Newest()).set("~driver.pod.name=unqualified")
	expect(t, j.submit(), 0)
	expect(t, j.operate("--status", "unqualified"), 0, "namespace: "+j.namespace)
	j.options = nil
	expect(t, j.operate("--status", "unqual*"), 0, "namespace: "+j.namespace)
	j.set("~context=good").kubeconfig("certificate-authority: "+s.CAFile, "{token: "+lab.AdminToken+"}")
	expect(t, j.operate("--status", "unqualified"), 0, "namespace: "+j.namespace)
	for _, id := range []string{j.namespace + ":", j.namespace + ":..", j.namespace + ":a/../unqualified", ":*"} {
		expect(t, j.operate("--kill", id), 1)
	}
	same(t, []string{"unqualified"}, s.Pods(t, j.namespace))
}
