package manifest

import (
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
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
		var medium string
		if b.conf.Bool("spark.kubernetes.local.dirs.tmpfs", false) {
			medium = "Memory"
		}
		dirs = b.configuredDirs()
		for i, dir := range dirs {
			b.mount(kubetypes.VolumeMount{Name: prefix + strconv.Itoa(i+1), MountPath: dir},
				kubetypes.VolumeSource{EmptyDir: &kubetypes.EmptyDir{Medium: medium}})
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
