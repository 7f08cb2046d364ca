// Package manifest turns a plan into the objects that stock would create: the
// driver pod and what it depends on. It reads local files and changes nothing.
//
// Each feature is a function in a file of its own, and a row in features.
package manifest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/launcher"
)

// Input is what a submission is built from.
type Input struct {
	Host *env.Host
	Plan *launcher.Plan
	Log  *sparklog.Logger
	// User is the short name that Hadoop knows the submitter by.
	User string
	// Kerberos reports whether Hadoop's security is on.
	Kerberos bool
	// Tokens are the delegation tokens that the submitter already holds, as a
	// token storage file.
	Tokens []byte
}

// A Submission is everything that has to exist for a driver to run.
type Submission struct {
	AppID, AppName, Namespace string
	Pod                       Object
	// Dependents are what the pod mounts or needs beside it, and comes to own.
	Dependents []Object
	Uploads    []Upload
}

// features run in stock's order, which decides the order of volumes and
// variables. The name is the class that a user can exclude.
var features = []struct {
	class string
	apply func(*builder) error
}{
	{"BasicDriverFeatureStep", (*builder).basics},
	{"DriverKubernetesCredentialsFeatureStep", (*builder).credentials},
	{"DriverServiceFeatureStep", (*builder).service},
	{"NetworkPolicyFeatureStep", (*builder).networkPolicy},
	{"MountSecretsFeatureStep", (*builder).secretMounts},
	{"EnvSecretsFeatureStep", (*builder).secretVariables},
	{"MountVolumesFeatureStep", (*builder).volumes},
	{"DriverCommandFeatureStep", (*builder).command},
	{"HadoopConfDriverFeatureStep", (*builder).hadoopConf},
	{"KerberosConfDriverFeatureStep", (*builder).kerberos},
	{"PodTemplateConfigMapStep", (*builder).executorTemplate},
	{"LocalDirsFeatureStep", (*builder).localDirs},
}

// Build returns a submission with fresh ids.
func Build(in Input) (*Submission, error) {
	b := newBuilder(in)
	if err := b.loadTemplate(); err != nil {
		return nil, err
	}
	var excluded []string
	if b.has(release.PodExcludedSteps) {
		excluded = b.conf.List("spark.kubernetes.driver.pod.excludedFeatureSteps")
	}
	for _, feature := range features {
		if slices.Contains(excluded, "org.apache.spark.deploy.k8s.features."+feature.class) {
			continue
		}
		if err := feature.apply(b); err != nil {
			return nil, err
		}
	}
	// Last, since it holds the settings that the others have added.
	if err := b.sparkConf(); err != nil {
		return nil, err
	}
	if err := b.conf.Err(); err != nil {
		return nil, err
	}
	b.pod.Namespace = b.Namespace
	b.Pod = Object{Kind: Pod, Namespace: b.Namespace, Name: b.pod.Name, Fields: b.template.with(&b.pod, &b.container)}
	b.Pod.Fields["apiVersion"], b.Pod.Fields["kind"] = Pod.APIVersion, Pod.Name
	return &b.Submission, nil
}

// Labels and variables by which a driver's pod and container are recognised.
const (
	AppIDLabel     = "spark-app-selector"
	AppNameLabel   = "spark-app-name"
	RoleLabel      = "spark-role"
	BindAddressVar = "SPARK_DRIVER_BIND_ADDRESS"
)

// PropertiesFile is the key of the driver's settings in its ConfigMap.
const PropertiesFile = "spark.properties"

func configMapVolume(name string, items ...corev1.KeyToPath) corev1.VolumeSource {
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: name}, Items: items,
	}}
}

func secretVolume(name string) corev1.VolumeSource {
	return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}
}
