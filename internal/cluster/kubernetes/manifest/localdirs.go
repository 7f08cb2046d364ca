package manifest

import (
	"strconv"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
)

// localDirs gives the driver scratch space: the volumes that the user has
// named spark-local-dir-*, or else an emptyDir for each local dir.
func (b *builder) localDirs() error {
	const prefix = "spark-local-dir-"
	var dirs []string
	for _, mount := range append(b.template.mounts(), b.container.VolumeMounts...) {
		if strings.HasPrefix(mount.Name, prefix) {
			dirs = append(dirs, mount.MountPath)
		}
	}
	if len(dirs) == 0 {
		var medium corev1.StorageMedium
		if b.conf.Bool("spark.kubernetes.local.dirs.tmpfs", false) {
			medium = corev1.StorageMediumMemory
		}
		dirs = b.configuredDirs()
		for i, dir := range dirs {
			b.mount(corev1.VolumeMount{Name: prefix + strconv.Itoa(i+1), MountPath: dir},
				corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: medium}})
		}
	}
	b.setenv("SPARK_LOCAL_DIRS", strings.Join(dirs, ","))
	return nil
}

func (b *builder) configuredDirs() []string {
	if dirs, ok := b.Host.Vars["SPARK_LOCAL_DIRS"]; ok {
		return split(dirs, ",")
	}
	if dirs, ok := b.raw("spark.local.dir"); ok {
		return split(dirs, ",")
	}
	return []string{"/var/data/spark-" + uuid.NewString()}
}
