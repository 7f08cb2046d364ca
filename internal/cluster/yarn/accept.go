package yarn

import (
	"archive/zip"
	"io/fs"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

// knownKeys are the spark.yarn.* keys of the supported releases: those that
// this package honours, and those that only the cluster or client mode reads.
const knownKeys sparkconf.Patterns = `access.hadoopFileSystems access.namenodes
am.attemptFailuresValidityInterval am.clientModeExitOnError am.clientModeTreatDisconnectAsFailed
am.cores am.defaultJavaOptions am.extraJavaOptions am.extraLibraryPath am.finalMessageLimit
am.limitActiveProcessorCount.enabled am.memory am.memoryOverhead am.nodeLabelExpression am.port
am.resource.* am.tokenConfRegex am.waitTime appMasterEnv.* applicationMaster.waitTries applicationType
archive blacklist.executor.launch.blacklisting.enabled client.statCache.* clientLaunchMonitorInterval
config.gatewayPath config.replacementPath containerLauncherMaxThreads credentials.file.retention.*
dist.archives dist.files dist.forceDownloadSchemes dist.jars dist.pyFiles driver.memoryOverhead
driver.resource.* exclude.nodes executor.failuresValidityInterval
executor.launch.excludeOnFailure.enabled executor.memoryOverhead executor.nodeLabelExpression
executor.oomKill.enabled executor.resource.* historyServer.address historyServer.allowTracking
includeDriverLogsLink isPython jar jars kerberos.relogin.period
kerberos.renewal.excludeHadoopFileSystems keytab max.executor.failures max.worker.failures
maxAppAttempts metrics.namespace populateHadoopClasspath preserve.staging.files principal priority
queue report.interval report.loggingFrequency resourceFpgaDeviceName resourceGpuDeviceName
rolledLog.excludePattern rolledLog.includePattern scheduler.heartbeat.interval-ms
scheduler.initial-allocation.interval scheduler.reporterThread.maxFailures security.* services
shuffle.* stagingDir submit.file.replication submit.waitAppCompletion tags unmanagedAM.enabled
user.classpath.first`

// checkPlan makes the refusals that need no Hadoop configuration.
func (c *client) checkPlan(plan *launcher.Plan) error {
	settings := c.Settings()
	_, testing := c.Host.Vars["SPARK_TESTING"]
	switch {
	case plan.ProxyUser != "":
		return diag.Refuse("--proxy-user is set")
	case c.Host.Vars["_SPARK_LAUNCHER_PORT"] != "" || c.Conf["spark.launcher.port"] != "":
		return diag.Refuse("a SparkLauncher is waiting for reports")
	case c.Host.Jar(yarnJar) == "":
		return diag.Refuse("the Spark installation has no spark-yarn jar")
	case testing:
		return diag.Refuse("SPARK_TESTING is set")
	case settings.Bool("spark.security.directCredentialProviders.enabled", false):
		return diag.Refuse("spark.security.directCredentialProviders.enabled is true")
	}
	if _, err := c.tokenConfPattern(); err != nil {
		return diag.Refuse("spark.yarn.am.tokenConfRegex uses syntax that only Java has")
	}
	if unknown := knownKeys.Unlisted("spark.yarn.", plan.Conf); len(unknown) > 0 {
		return diag.Refuse("%s is not a setting that the native client knows", unknown[0])
	}
	return nil
}

// checkFileSystems checks every place that a submission reads or writes.
func (c *client) checkFileSystems(plan *launcher.Plan) error {
	settings := c.Settings()
	names := []string{plan.App.Jar(), c.Host.Vars["PYSPARK_ARCHIVES_PATH"]}
	if plan.App.Language == launcher.Python {
		names = append(names, plan.App.Resource)
	}
	for _, key := range []string{keyArchive, keyJars, keyDistJars, keyDistFiles, keyDistArchives, keyPyFiles} {
		names = append(names, settings.String(key, ""))
	}
	places := c.tokenFileSystems()
	for name := range strings.SplitSeq(strings.Join(names, ","), ",") {
		if name = strings.TrimSpace(name); name != "" && !isLocal(name) {
			places = append(places, c.locate(name))
		}
	}
	for _, place := range append(places, c.files.Qualify(c.stagingBase())) {
		// Spark's client would also fetch S3A's own delegation tokens.
		if place.Scheme != "file" && place.Scheme != "hdfs" {
			return diag.Refuse("%s is neither on HDFS nor a local file", place)
		}
		if err := c.files.Check(place); err != nil {
			return err
		}
	}
	return nil
}

// checkTokenProviders refuses a plan for which stock would fetch a delegation
// token from anything but HDFS.
func (c *client) checkTokenProviders(plan *launcher.Plan) error {
	if !c.user.Kerberos() && c.Settings().String(keyPrincipal, "") == "" {
		return nil
	}
	_, keytab := c.Settings().Lookup(keyKeytab)
	secure := c.hadoop.Secure()
	switch {
	// With a keytab, the driver logs in to Hive itself.
	case secure && !keytab && c.providerEnabled("hive") && c.hadoop.Get("hive.metastore.uris", "") != "":
		return diag.Refuse("hive.metastore.uris is set, so the job needs a Hive token")
	case c.providerEnabled("hbase") && c.usesHBase():
		return diag.Refuse("HBase is configured, so the job may need an HBase token")
	case c.providerEnabled("kafka") && len(c.Settings().Prefixed("spark.kafka.clusters.")) > 0:
		return diag.Refuse("spark.kafka.clusters.* is set, so the job needs a Kafka token")
	case secure && c.hadoop.Bool("yarn.timeline-service.enabled", false) &&
		c.hadoop.Get("yarn.timeline-service.http-authentication.type", "") == "kerberos":
		return diag.Refuse("yarn.timeline-service.enabled is true, so the job needs a timeline token")
	case secure && c.hadoop.Get("hadoop.security.key.provider.path", "") != "":
		return diag.Refuse("hadoop.security.key.provider.path is set, so the job needs a KMS token")
	}
	for _, jar := range plan.Classpath {
		if place := c.locate(jar); declaresTokenProvider(place.Path) {
			return diag.Refuse("%s has a delegation token provider", place.Path)
		}
	}
	return nil
}

// providerEnabled reads the switch of a token provider under its three names.
func (c *client) providerEnabled(service string) bool {
	settings, enabled := c.Settings(), true
	for _, prefix := range []string{"spark.yarn.security.credentials.", "spark.yarn.security.tokens.", "spark.security.credentials."} {
		enabled = settings.Bool(prefix+service+".enabled", enabled)
	}
	return enabled
}

// usesHBase errs towards yes: whether hbase-site.xml counts depends on the
// jars that a JVM would find.
func (c *client) usesHBase() bool {
	return c.hadoop.Get("hbase.security.authentication", "") == "kerberos" || c.hadoop.Resource("hbase-site.xml") != ""
}

func declaresTokenProvider(path string) bool {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return false // A JVM would pass over it too.
	}
	defer jar.Close()
	_, err = fs.Stat(jar, "META-INF/services/org.apache.spark.security.HadoopDelegationTokenProvider")
	return err == nil
}
