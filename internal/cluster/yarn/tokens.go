package yarn

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/delegation"
	"github.com/firesteel-spark/firesteel/internal/hadoop/hive"
	"github.com/firesteel-spark/firesteel/internal/storage"
	"github.com/firesteel-spark/firesteel/launcher"
)

// tokenSources are the servers that stock would ask for a delegation token.
type tokenSources struct {
	// The file systems each give a token of their own, and one of their KMS if
	// they have one. Those of unrenewed are of a cluster that the ResourceManager
	// cannot log in to.
	renewed, unrenewed []storage.Path
	metastore          *hive.Metastore
	timeline           bool
}

// findTokenSources reads only local files. It refuses a job for which stock
// would fetch a token that this client cannot.
func (j *job) findTokenSources(plan *launcher.Plan) (sources tokenSources, err error) {
	// Spark runs its providers only for a user with Kerberos credentials, and not for one with a file of tokens.
	if j.user.Kerberos() || j.settings.String(keyPrincipal, "") != "" {
		if sources, err = j.providerSources(plan); err != nil {
			return sources, err
		}
	}
	if !j.hadoop.Secure() {
		return tokenSources{}, nil
	}
	// Hadoop's client adds these two. The NodeManagers write aggregated logs with the application's tokens.
	sources.timeline = delegation.WantsTimeline(j.hadoop)
	if logs := j.rootOf(logFormats(j.hadoop)[0].root); !slices.Contains(sources.unrenewed, logs) {
		sources.renewed = distinct(append(sources.renewed, logs))
	}
	for _, root := range slices.Concat(sources.renewed, sources.unrenewed) {
		if err := j.files.CheckToken(root); err != nil {
			return sources, err
		}
	}
	if j.user.Kerberos() && j.hadoop.Get(keyRMPrincipal, "") == "" {
		return sources, diag.Refuse("%s is not set, so nobody could renew the job's tokens", keyRMPrincipal)
	}
	return sources, nil
}

func (j *job) providerSources(plan *launcher.Plan) (sources tokenSources, err error) {
	// In cluster mode, stock leaves remote jars off its own class path.
	var jars []string
	for _, name := range plan.Classpath {
		if place := j.locate(name); isLocal(name) || onThisMachine(place) {
			jars = append(jars, place.Path)
		}
	}
	providers, err := j.enabledProviders(jars)
	if err != nil {
		return sources, err
	}
	if providers["kafka"] && len(j.settings.Prefixed("spark.kafka.clusters.")) > 0 {
		return sources, diag.Refuse("spark.kafka.clusters.* is set, so the job needs a Kafka token")
	}
	if providers["hbase"] {
		if err := j.checkHBase(jars); err != nil {
			return sources, err
		}
	}
	if !j.hadoop.Secure() {
		return sources, nil
	}
	// With a keytab, the driver logs in to Hive itself, unless it runs as a proxy user.
	_, keytab := j.settings.Lookup(keyKeytab)
	if _, held := j.user.Credentials.Tokens[hive.TokenAlias]; providers["hive"] && !held && (!keytab || j.user.Real != nil) {
		if sources.metastore, err = hive.Load(j.hadoop, jars); err != nil {
			return sources, err
		}
	}
	if providers["hadoopfs"] {
		sources.renewed, sources.unrenewed = j.accessedFileSystems()
	}
	return sources, nil
}

func (j *job) checkHBase(jars []string) error {
	const key = "hbase.security.authentication"
	conf, err := j.hadoop.Site("hbase-site.xml", jars)
	switch {
	case err != nil:
		return diag.Refuse("the job may need an HBase token: %v", err)
	case conf.Get(key, "") == "kerberos":
		return diag.Refuse("%s is kerberos, so the job may need an HBase token", key)
	}
	return nil
}

func (j *job) accessedFileSystems() (renewed, unrenewed []storage.Path) {
	roots := []storage.Path{j.files.Default(), j.rootOf(j.stagingRoot)}
	for _, name := range j.settings.List("spark.kerberos.access.hadoopFileSystems") {
		roots = append(roots, j.rootOf(storage.ParsePath(name)))
	}
	// Stock compares hosts, and not ports.
	host := func(p storage.Path) string { return strings.Split(j.rootOf(p).Authority, ":")[0] }
	excluded := j.settings.List("spark.yarn.kerberos.renewal.excludeHadoopFileSystems")
	for _, root := range distinct(roots) {
		if slices.ContainsFunc(excluded, func(name string) bool { return host(storage.ParsePath(name)) == host(root) }) {
			unrenewed = append(unrenewed, root)
		} else {
			renewed = append(renewed, root)
		}
	}
	return renewed, unrenewed
}

// rootOf returns the file system that a path is on.
func (c *client) rootOf(p storage.Path) storage.Path {
	root := c.files.Qualify(p)
	root.Path = "/"
	return root
}

// fetchTokens asks all the servers at once, and returns the user's own credentials with the new tokens.
func (j *job) fetchTokens(ctx context.Context) (hadoop.Credentials, error) {
	if !j.hadoop.Secure() {
		return j.user.Credentials, nil
	}
	// As in Hadoop's client, the first ResourceManager's name stands for all of them.
	renewer := hadoop.ServerPrincipal(ctx, j.hadoop.Get(keyRMPrincipal, ""), j.rm.servers[0].address)
	var renewed, unrenewed, metastore, timeline hadoop.Credentials
	group, ctx := errgroup.WithContext(ctx)
	for result, fetch := range map[*hadoop.Credentials]func() (hadoop.Credentials, error){
		&renewed:   func() (hadoop.Credentials, error) { return j.fileSystemTokens(ctx, renewer, j.tokens.renewed) },
		&unrenewed: func() (hadoop.Credentials, error) { return j.fileSystemTokens(ctx, "", j.tokens.unrenewed) },
		&metastore: func() (hadoop.Credentials, error) { return j.hiveToken(ctx) },
		&timeline:  func() (hadoop.Credentials, error) { return j.timelineToken(ctx, renewer) },
	} {
		group.Go(func() (err error) {
			*result, err = fetch()
			return err
		})
	}
	err := group.Wait()
	return j.user.Credentials.Merge(unrenewed).Merge(renewed).Merge(metastore).Merge(timeline), err
}

// warnOf turns the failure to get a token into a warning, as stock does. It
// returns the error instead if Java might have succeeded, or the submission is over.
func (j *job) warnOf(ctx context.Context, err error, logger, text string) error {
	if err == nil || needsJVM(err) || ctx.Err() != nil {
		return err
	}
	j.warnings.add(logger, "%s: %v", text, err)
	return nil
}

func (j *job) fileSystemTokens(ctx context.Context, renewer string, roots []storage.Path) (hadoop.Credentials, error) {
	tokens, err := j.files.Credentials(ctx, renewer, roots...)
	return tokens, j.warnOf(ctx, err, "HadoopFSDelegationTokenProvider", "Failed to get token from service hadoopfs")
}

func (j *job) hiveToken(ctx context.Context) (none hadoop.Credentials, _ error) {
	if j.tokens.metastore == nil {
		return none, nil
	}
	token, err := j.tokens.metastore.Token(ctx, j.user)
	if err != nil {
		return none, j.warnOf(ctx, err, "HiveDelegationTokenProvider", "Failed to get token from service hive")
	}
	return none.WithAlias(hive.TokenAlias, token), nil
}

func (j *job) timelineToken(ctx context.Context, renewer string) (none hadoop.Credentials, _ error) {
	isTimeline := func(token hadoop.Token) bool { return token.Kind == delegation.TimelineKind }
	if !j.tokens.timeline || slices.ContainsFunc(slices.Collect(maps.Values(j.user.Credentials.Tokens)), isTimeline) {
		return none, nil
	}
	token, err := delegation.Timeline(ctx, j.web, j.hadoop, renewer)
	switch {
	case err == nil:
		return none.With(token), nil
	case j.hadoop.Bool("yarn.timeline-service.client.best-effort", false):
		return none, j.warnOf(ctx, err, hadoopLogger, "Failed to get delegation token from the timeline server")
	}
	return none, err
}
