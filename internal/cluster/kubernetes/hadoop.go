package kubernetes

import (
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/storage"
	"github.com/firesteel-spark/firesteel/launcher"
)

// hadoopSide is the part that Hadoop plays in every submission: it names the
// user, and it takes the uploads.
type hadoopSide struct {
	conf *hadoop.Conf
	user *hadoop.User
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
	principal := settings.String(manifest.PrincipalKey, "")
	if !conf.Secure() || strings.HasPrefix(keytab, "local:") {
		principal, keytab = "", "" // They are for the driver alone.
	}
	user, err := hadoop.NewUser(c.Host, conf, principal, keytab)
	return &hadoopSide{conf, user}, err
}

func (c *client) acceptHadoop(plan *launcher.Plan) error {
	side, err := c.hadoop()
	if err != nil {
		return err
	}
	root, ok := c.Settings().Lookup(manifest.UploadPathKey)
	if !ok || !manifest.NeedsUpload(c.input(plan, side)) {
		return nil
	}
	dir := c.uploadPath(root)
	if plan.ProxyUser != "" && dir.Scheme == "hdfs" {
		return diag.Refuse("--proxy-user uploads to HDFS as another user")
	}
	return storage.New(c.Host, side.conf, side.user).Check(dir)
}

func (c *client) input(plan *launcher.Plan, side *hadoopSide) manifest.Input {
	in := manifest.Input{Host: c.Host, Plan: plan, Log: c.Log, User: side.user.Short, Kerberos: side.conf.Secure()}
	// A proxy user does not inherit the submitter's tokens.
	if held := side.user.Credentials; len(held.Tokens)+len(held.Secrets) > 0 && plan.ProxyUser == "" {
		in.Tokens = held.Bytes()
	}
	return in
}

// build returns the plan's objects, with fresh ids.
func (c *client) build(plan *launcher.Plan) (*manifest.Submission, *hadoopSide, error) {
	side, err := c.hadoop()
	if err != nil {
		return nil, nil, err
	}
	submission, err := manifest.Build(c.input(plan, side))
	return submission, side, err
}
