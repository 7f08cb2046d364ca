package manifest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

func (b *builder) secretMounts() error {
	paths := b.conf.Prefixed("spark.kubernetes.driver.secrets.")
	for _, name := range sortedKeys(paths) {
		b.mount(corev1.VolumeMount{Name: name + "-volume", MountPath: paths[name]}, secretVolume(name))
	}
	return nil
}

func (b *builder) secretVariables() error {
	const prefix = "spark.kubernetes.driver.secretKeyRef."
	references := b.conf.Prefixed(prefix)
	for _, variable := range sortedKeys(references) {
		parts := split(references[variable], ":")
		if len(parts) != 2 {
			return diag.Hint(unmet("SecretKeyRef must be in the form name:key."), "see %s%s", prefix, variable)
		}
		b.container.Env = append(b.container.Env, corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: parts[0]}, Key: parts[1]},
		}})
	}
	return nil
}
