package kubernetes

import (
	"context"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// hadoopSide is the part that Hadoop plays in every submission: it names the
// user, takes the uploads and serves remote templates.
type hadoopSide struct {
	secure bool
	user   *hadoop.User
	files  *storage.FS
}

func (c *client) loadHadoop() (*hadoopSide, error) {
	conf, err := hadoop.Load(c.Host, c.Properties, c.Conf)
	if err != nil {
		return nil, err
	}
	settings := c.Settings()
	keytab := settings.String(manifest.KeytabKey, "")
	if _, hasSecret := settings.Lookup(manifest.TokenSecretKey); keytab == "" && !hasSecret {
		const direct = "spark.security.directCredentialProviders.enabled"
		if conf.Secure() {
			return nil, diag.Refuse("Hadoop uses Kerberos, and without a keytab the driver needs delegation tokens")
		}
		if settings.Bool(direct, false) {
			return nil, diag.Refuse("%s fetches tokens", direct)
		}
	}
	identity := hadoop.Identity{ProxyUser: c.ProxyUser, Hide: c.Redactor.Hide}
	// Otherwise they are for the driver alone.
	if conf.Secure() && !strings.HasPrefix(keytab, "local:") {
		identity.Principal, identity.Keytab = settings.String(manifest.PrincipalKey, ""), keytab
	}
	user, err := hadoop.LogIn(c.Host, conf, identity)
	if err != nil {
		return nil, err
	}
	files := storage.New(c.Host, conf, user)
	files.Redactor = c.Redactor
	return &hadoopSide{conf.Secure(), user, files}, nil
}

// tokens are those that the user starts with. A proxy user has none of the submitter's.
func (h *hadoopSide) tokens() []byte {
	if held := h.user.Credentials; h.user.Real == nil && len(held.Tokens)+len(held.Secrets) > 0 {
		return held.Bytes()
	}
	return nil
}

func (h *hadoopSide) readTemplate(ctx context.Context, uri string) ([]byte, error) {
	return h.files.ReadFile(ctx, storage.ParsePath(uri), manifest.MaxData)
}

// close may be called twice, and on nil.
func (h *hadoopSide) close() {
	if h != nil && h.files != nil {
		h.files.Close()
		h.user.Close()
		h.files = nil
	}
}
