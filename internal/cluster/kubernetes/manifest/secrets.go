package manifest

import (
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
	"github.com/firesteel-spark/firesteel/internal/diag"
)

func (b *builder) secretMounts() error {
	paths := b.conf.Prefixed("spark.kubernetes.driver.secrets.")
	for _, name := range sortedKeys(paths) {
		b.mount(kubetypes.VolumeMount{Name: name + "-volume", MountPath: paths[name]}, secretVolume(name))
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
		secret := kubetypes.EnvVar{Name: variable}
		secret.ValueFrom.SecretKeyRef.Name, secret.ValueFrom.SecretKeyRef.Key = parts[0], parts[1]
		b.container.Env = append(b.container.Env, secret)
	}
	return nil
}
