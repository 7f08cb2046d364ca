package kubeapi

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// A profile says where the credentials are to be had.
type profile struct {
	namespace, serverName, proxy string
	insecure                     bool
	ca, cert, key, token         source
	username, password           string
	plugin                       *plugin
	// missingContext is a context that was asked for and is not listed.
	missingContext string
}

// A source is text given in place, or else the file that has it.
type source struct{ data, file string }

// readProfile finds what stock's client would present: the kubeconfig if there
// is one and else the pod's service account, then the Java client's options
// over that, then Spark's settings.
func (c *Client) readProfile(ctx context.Context) (p profile, err error) {
	host := c.target.Host
	if files := c.kubeconfigFiles(); len(files) > 0 {
		config, err := c.mergeKubeconfigs(ctx, files)
		if err != nil {
			return p, err
		}
		if p, err = config.profile(c.target.Settings().String("spark.kubernetes.context", ""), host.Version); err != nil {
			return p, err
		}
	} else if c.boolOption(tryServiceAccountOption, true) {
		p = c.serviceAccount()
	}
	p.namespace = cmp.Or(c.option(namespaceOption), p.namespace)
	p.insecure = c.boolOption(trustOption, p.insecure) && release.KubeconfigInsecure.In(host.Version)
	if token := c.option(tokenOption); token != "" {
		p.useToken(source{data: token})
	}
	if file := c.option(caFileOption); file != "" {
		p.ca.file = host.Abs(file)
	}
	return p, c.applySettings(&p)
}

func (c *Client) serviceAccount() (p profile) {
	const defaultToken = "/var/run/secrets/kubernetes.io/serviceaccount/token"
	token := c.target.Host.Abs(cmp.Or(c.option(tokenFileOption), defaultToken))
	if !fileutil.IsRegular(token) {
		return p
	}
	p.token.file = token
	if ca := filepath.Join(filepath.Dir(token), "ca.crt"); fileutil.IsRegular(ca) {
		p.ca.file = ca
	}
	if file := filepath.Join(filepath.Dir(token), "namespace"); fileutil.IsRegular(file) {
		content, _ := os.ReadFile(file) // Without it there is no default.
		p.namespace = strings.TrimSpace(string(content))
	}
	return p
}

func (c *Client) applySettings(p *profile) error {
	const prefix = "spark.kubernetes.authenticate.submission."
	host, conf := c.target.Host, c.target.Settings()
	settings := conf.Prefixed(prefix)
	token, hasToken := settings["oauthToken"]
	switch file, hasFile := settings["oauthTokenFile"]; {
	case hasToken && hasFile:
		return errors.New("requirement failed: Cannot specify OAuth token through both a file " + prefix + "oauthTokenFile and a value " + prefix + "oauthToken.")
	case hasToken:
		p.useToken(source{data: token})
	case hasFile:
		p.useToken(source{file: host.Abs(file)})
	}
	for setting, into := range map[string]*source{"caCertFile": &p.ca, "clientCertFile": &p.cert, "clientKeyFile": &p.key} {
		if file, ok := settings[setting]; ok {
			// Stock prefers the kubeconfig's data, and so does not miss the file.
			if into.file = host.Abs(file); fileutil.IsRegular(into.file) {
				into.data = ""
			}
		}
	}
	p.insecure = p.insecure || conf.Bool("spark.kubernetes.trust.certificates", false)
	return conf.Err()
}

func (p *profile) useToken(token source) {
	p.token, p.username, p.plugin = token, "", nil
}
