package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// A volume is the settings under spark.kubernetes.ROLE.volumes.KIND.NAME.
type volume struct {
	role, kind, name string
	settings         map[string]string
}

func (v volume) key(setting string) string {
	return "spark.kubernetes." + v.role + ".volumes." + v.kind + "." + v.name + "." + setting
}

// volumeKinds has, for each kind, the settings that it cannot do without.
var volumeKinds = map[string][]string{
	"emptyDir":              {"mount.path"},
	"hostPath":              {"mount.path", "options.path"},
	"nfs":                   {"mount.path", "options.path", "options.server"},
	"persistentVolumeClaim": {"mount.path", "options.claimName"},
}

func (b *builder) volumes() error {
	// A mistake in the executors' volumes would otherwise show only in the driver's log.
	if _, err := b.parseVolumes("executor"); err != nil {
		return err
	}
	volumes, err := b.parseVolumes("driver")
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for i, v := range volumes {
		at := kubetypes.VolumeMount{
			Name:      v.name,
			MountPath: v.settings["mount.path"],
			SubPath:   v.settings["mount.subPath"],
			ReadOnly:  strings.EqualFold(v.settings["mount.readOnly"], "true"),
		}
		if b.has(release.PodVolumeOptions) {
			at.SubPathExpr = v.settings["mount.subPathExpr"]
		}
		if taken[at.MountPath] {
			return unmet("Found duplicated mountPath: '%s'", at.MountPath)
		}
		taken[at.MountPath] = true
		source, err := b.volumeSource(v, i, at.ReadOnly)
		if err != nil {
			return err
		}
		b.mount(at, source)
	}
	return nil
}

func (b *builder) parseVolumes(role string) ([]volume, error) {
	all := b.conf.Prefixed("spark.kubernetes." + role + ".volumes.")
	byName := map[string]volume{}
	for key, value := range all {
		kind, rest, ok := strings.Cut(key, ".")
		if !ok {
			continue
		}
		name, setting, _ := strings.Cut(rest, ".")
		id := name + " " + kind
		if _, ok := byName[id]; !ok {
			byName[id] = volume{role, kind, name, map[string]string{}}
		}
		byName[id].settings[setting] = value
	}
	var volumes []volume
	for _, id := range sortedKeys(byName) {
		if err := b.checkVolume(byName[id]); err != nil {
			return nil, err
		}
		volumes = append(volumes, byName[id])
	}
	return volumes, nil
}

func (b *builder) checkVolume(v volume) error {
	if err := v.checkRequired(); err != nil {
		return err
	}
	if text, ok := v.settings["mount.readOnly"]; ok {
		if _, err := sparkconf.ParseBool(text); err != nil {
			return fmt.Errorf("%s: %w", v.key("mount.readOnly"), err)
		}
	}
	if !b.has(release.PodVolumeOptions) {
		return nil
	}
	_, subPath := v.settings["mount.subPath"]
	if _, expression := v.settings["mount.subPathExpr"]; subPath && expression {
		return fmt.Errorf("These config options are mutually exclusive: %s, %s", v.key("mount.subPath"), v.key("mount.subPathExpr"))
	}
	if size, err := strconv.ParseUint(v.settings["options.sizeLimit"], 10, 64); err == nil && size < 1024 {
		return fmt.Errorf("%s: Volume size `%d` is smaller than 1KiB. Missing units?", v.key("options.sizeLimit"), size)
	}
	return nil
}

func (v volume) checkRequired() error {
	required, ok := volumeKinds[v.kind]
	if !ok {
		return fmt.Errorf("Kubernetes Volume type `%s` is not supported", v.kind)
	}
	for _, setting := range required {
		if _, ok := v.settings[setting]; !ok {
			return fmt.Errorf("%s is required for %s", v.key(setting), v.kind)
		}
	}
	return nil
}

func (b *builder) volumeSource(v volume, index int, readOnly bool) (source kubetypes.VolumeSource, err error) {
	switch v.kind {
	case "emptyDir":
		source.EmptyDir = &kubetypes.EmptyDir{Medium: v.settings["options.medium"]}
		source.EmptyDir.SizeLimit, err = v.size()
	case "hostPath":
		source.HostPath.Path = v.settings["options.path"]
		if b.has(release.PodVolumeOptions) {
			source.HostPath.Type = new(v.settings["options.type"])
		}
	case "nfs":
		source.NFS.Path, source.NFS.Server = v.settings["options.path"], v.settings["options.server"]
	default:
		name := strings.ReplaceAll(v.settings["options.claimName"], "OnDemand", b.prefix+"-driver-pvc-"+strconv.Itoa(index))
		source.PersistentVolumeClaim.ClaimName, source.PersistentVolumeClaim.ReadOnly = name, readOnly
		err = b.claim(v, name)
	}
	return source, err
}

// size is empty if the volume has none.
func (v volume) size() (string, error) {
	text, ok := v.settings["options.sizeLimit"]
	if !ok {
		return "", nil
	}
	return quantity(v.key("options.sizeLimit"), text)
}
