package kubernetes

import (
	"context"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

func (c *client) Prepare(_ context.Context, job cluster.Job) (cluster.Prepared, error) {
	if err := c.check(job.Plan); err != nil {
		return nil, err
	}
	submission, side, err := c.build(job.Plan)
	return &transaction{client: c, Submission: submission, side: side}, err
}

func (c *client) check(plan *launcher.Plan) error {
	if unknown := knownKeys.Unlisted("spark.kubernetes.", plan.Conf); len(unknown) > 0 {
		return diag.Refuse("%s is not a setting that Firesteel knows", unknown[0])
	}
	conf := c.Settings()
	if len(conf.List(featureStepsKey)) > 0 {
		return diag.Refuse("%s names Java classes", featureStepsKey)
	}
	for _, key := range []string{manifest.DriverTemplateKey, manifest.ExecutorTemplateKey} {
		if _, local := manifest.TemplatePath(c.Host.Dir, conf.String(key, "")); !local {
			return diag.Refuse("%s is not a local file", key)
		}
	}
	return c.acceptHadoop(plan)
}

const featureStepsKey = "spark.kubernetes.driver.pod.featureSteps"

// knownKeys are those under spark.kubernetes that we act on, or that only the
// driver reads. Any other may come from a newer patch release and change the objects.
const knownKeys sparkconf.Patterns = `
allocation.* appKillPodDeletionGracePeriod authenticate.* configMap.maxSize container.image
container.image.pullPolicy container.image.pullSecrets context decommission.script
driver.annotateExitException driver.annotation.* driver.connectionTimeout driver.container.image
driver.label.* driver.limit.cores driver.master driver.node.selector.* driver.ownPersistentVolumeClaim
driver.pod.excludedFeatureSteps driver.pod.featureSteps driver.pod.name driver.podTemplateContainerName
driver.podTemplateFile driver.request.cores driver.requestTimeout driver.resourceNamePrefix
driver.reusePersistentVolumeClaim driver.scheduler.name driver.secretKeyRef.* driver.secrets.*
driver.securityContext.allowPrivilegeEscalation driver.service.annotation.* driver.service.deleteOnTermination
driver.service.ipFamilies driver.service.ipFamilyPolicy driver.service.label.*
driver.service.publishNotReadyAddresses driver.volumes.* driver.waitToReusePersistentVolumeClaim driverEnv.*
dynamicAllocation.deleteGracePeriod executor* file.upload.path hadoop.configMapName jars.avoidDownloadSchemes
kerberos.dt-secret-key kerberos.dt-secret-name kerberos.krb5.configMapName kerberos.krb5.path
kerberos.tokenSecret.itemKey kerberos.tokenSecret.name legacy.useReadWriteOnceAccessMode local.dirs.tmpfs
memoryOverheadFactor namespace node.selector.* pyspark.pythonVersion report.interval resource.type
scheduler.name scheduler.volcano.* securityContext.allowPrivilegeEscalation setSubmitTimeInDriver
submission.connectionTimeout submission.requestTimeout submission.waitAppCompletion submitInDriver
trust.certificates`
