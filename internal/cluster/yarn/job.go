package yarn

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/storage"
	"github.com/firesteel-spark/firesteel/launcher"
)

// The settings that several steps read.
const (
	keyArchive      = "spark.yarn.archive"
	keyJars         = "spark.yarn.jars"
	keyDistJars     = "spark.yarn.dist.jars"
	keyDistFiles    = "spark.yarn.dist.files"
	keyDistArchives = "spark.yarn.dist.archives"
	keyPyFiles      = "spark.submit.pyFiles"
	keyIsPython     = "spark.yarn.isPython"
	keyPrincipal    = "spark.kerberos.principal"
	keyKeytab       = "spark.kerberos.keytab"
)

// The names under which Spark's containers expect their files.
const (
	appJarLink = "__app__.jar"
	libsLink   = "__spark_libs__"
	pythonLink = "__pyfiles__"
	confLink   = "__spark_conf__"
	// These are inside confLink.
	hadoopConfDir  = "__hadoop_conf__"
	propertiesFile = "__spark_conf__.properties"
	cacheListFile  = "__spark_dist_cache__.properties"
)

// A job is a submission in the making.
type job struct {
	*client
	app launcher.Application
	// conf is what the driver will see. Each step adds what it has decided.
	conf     map[string]string
	settings *sparkconf.Reader
	demand   demand
	// pySpark lists the archives of PySpark itself.
	pySpark         []string
	cachesLibraries bool

	id appID
	// staging is as the user spelled it, which is how stock passes it on.
	staging storage.Path
}

func (c *client) newJob(given cluster.Job) (*job, error) {
	j := &job{client: c, app: given.Plan.App, conf: maps.Clone(given.Plan.Conf), cachesLibraries: given.LibCache}
	// YARN distributes these, and the driver would do it a second time.
	for _, key := range []string{"spark.jars", "spark.files", "spark.archives"} {
		delete(j.conf, key)
	}
	j.settings = sparkconf.New(j.conf, c.Host.Vars)
	j.completeNames()
	if keytab, ok := j.settings.Lookup(keyKeytab); ok {
		c.Log.Info(sparkLogger, "Kerberos credentials: principal = %s, keytab = %s", j.settings.String(keyPrincipal, ""), keytab)
	}
	var err error
	if j.demand, err = j.readDemand(); err != nil {
		return nil, err
	}
	if j.pySpark, err = j.findPySpark(); err != nil {
		return nil, err
	}
	return j, j.settings.Err()
}

// completeNames adds the NameNode to names such as hdfs:///data, which the plan
// leaves as they were typed and stock completes when it expands globs.
func (j *job) completeNames() {
	for _, key := range []string{keyDistJars, keyDistFiles, keyDistArchives, keyPyFiles, "spark.yarn.dist.pyFiles"} {
		names := strings.Split(j.conf[key], ",")
		for i, name := range names {
			if u, err := uri.Parse(name); err == nil && u.Scheme == "hdfs" && u.Authority == "" {
				u.Authority = j.locate(name).Authority
				names[i] = u.String()
				j.conf[key] = strings.Join(names, ",")
			}
		}
	}
}

// stagingBase is the user's own folder, under which everything is staged.
func (c *client) stagingBase() storage.Path {
	if dir, ok := c.Settings().Lookup("spark.yarn.stagingDir"); ok {
		return storage.ParsePath(dir).Join(c.user.Short)
	}
	return c.files.Home(c.files.Default())
}

// isLocal reports whether a name stands for a file that every node has already.
func isLocal(name string) bool { return strings.HasPrefix(name, "local:") }

// locate returns the file that a URI or a local path names.
func (c *client) locate(name string) storage.Path {
	u := uri.Resolve(c.Host.Dir, name)
	return c.files.Qualify(storage.Path{Scheme: u.Scheme, Authority: u.Authority, Path: u.Path()}.Join())
}

// prepare stages the files and returns the ApplicationSubmissionContext.
func (j *job) prepare(ctx context.Context) (wire.Message, error) {
	j.Log.Info(sparkLogger, "Setting up container launch context for our AM")
	// The environment comes first: it reads settings that staging rewrites, and adds one that is staged.
	environment := j.environment()
	tokens, err := j.credentials(ctx)
	if err != nil {
		return nil, err
	}
	tokenConf, err := j.tokenConf()
	if err != nil {
		return nil, err
	}
	container := wire.Message(nil).Bytes(2, tokens)
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		container = container.Bytes(4, wire.Message(nil).Text(1, name).Text(2, environment[name]))
	}
	for _, word := range j.command() {
		container = container.Text(5, word)
	}
	for kind, key := range []string{"spark.ui.view.acls", "spark.modify.acls"} {
		container = container.Bytes(6, wire.Message(nil).Int(1, int64(kind+1)).Text(2, j.acl(key)))
	}
	if tokenConf != nil {
		container = container.Bytes(8, tokenConf)
	}
	submission := j.scheduling()
	if err := j.settings.Err(); err != nil {
		return nil, err
	}
	resources, err := j.stage(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range resources {
		container = container.Bytes(1, wire.Message(nil).Text(1, r.link).Bytes(2, r.encode()))
	}
	return submission.Bytes(5, container), nil
}

// acl is "users groups": the administrators, the submitter and those that key names.
func (j *job) acl(key string) string {
	sparkUser, ok := j.Host.Vars["SPARK_USER"]
	if !ok {
		sparkUser = j.user.Short
	}
	users := slices.Concat(j.settings.List("spark.admin.acls"), []string{j.Properties.User(), sparkUser}, j.settings.List(key))
	groups := slices.Concat(j.settings.List("spark.admin.acls.groups"), j.settings.List(key+".groups"))
	list := func(names []string) string {
		if slices.Contains(names, "*") {
			return "*"
		}
		return strings.Join(distinct(names), ",")
	}
	return list(users) + " " + list(groups)
}

func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
