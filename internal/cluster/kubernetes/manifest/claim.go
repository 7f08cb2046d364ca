package manifest

import (
	corev1 "k8s.io/api/core/v1"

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
	if size == nil || err != nil {
		return err
	}
	mode := corev1.ReadWriteOncePod
	if b.conf.Bool("spark.kubernetes.legacy.useReadWriteOnceAccessMode", b.has(release.PodLegacyClaims)) {
		mode = corev1.ReadWriteOnce
	}
	claim := corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class,
		AccessModes:      []corev1.PersistentVolumeAccessMode{mode},
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
	}}
	claim.Labels = map[string]string{}
	if b.has(release.PodVolumeOptions) {
		claim.Labels, claim.Annotations = b.conf.Prefixed(v.key("label.")), b.conf.Prefixed(v.key("annotation."))
	}
	claim.Labels[AppIDLabel] = b.AppID
	b.add(Claim, name, &claim)
	return nil
}
