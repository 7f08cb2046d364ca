package manifest

import (
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// claim adds a PersistentVolumeClaim if the volume has both a storage class
// and a size, whether or not its name says OnDemand.
func (b *builder) claim(v volume, name string) error {
	class, ok := v.settings["options.storageClass"]
	if !ok {
		return nil
	}
	size, err := v.size()
	if size == "" || err != nil {
		return err
	}
	mode := "ReadWriteOncePod"
	if b.conf.Bool("spark.kubernetes.legacy.useReadWriteOnceAccessMode", b.has(release.PodLegacyClaims)) {
		mode = "ReadWriteOnce"
	}
	var claim kubetypes.Claim
	claim.Spec.StorageClassName, claim.Spec.AccessModes = &class, []string{mode}
	claim.Spec.Resources.Requests = map[string]string{"storage": size}
	claim.Labels = map[string]string{}
	if b.has(release.PodVolumeOptions) {
		claim.Labels, claim.Annotations = b.conf.Prefixed(v.key("label.")), b.conf.Prefixed(v.key("annotation."))
	}
	claim.Labels[AppIDLabel] = b.AppID
	b.add(Claim, name, &claim)
	return nil
}
