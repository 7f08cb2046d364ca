package manifest

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// The settings that name pod templates.
const (
	DriverTemplateKey   = "spark.kubernetes.driver.podTemplateFile"
	ExecutorTemplateKey = "spark.kubernetes.executor.podTemplateFile"
)

// TemplatePath returns the path of a pod template, if it is on this machine.
// Here, unlike elsewhere in Spark, that includes local: URIs.
func TemplatePath(dir, name string) (path string, local bool) {
	u := uri.Resolve(dir, name)
	return u.Path(), u.Scheme == "file" || u.Scheme == "local"
}

// A template is the driver's pod as the user wrote it. It stays untyped, so
// that fields newer than our API types reach the server.
type template struct {
	pod, container map[string]any
	// others are the containers beside the driver's.
	others []any
}

func (b *builder) loadTemplate() error {
	b.template = template{pod: map[string]any{}, container: map[string]any{}}
	name, ok := b.conf.Lookup(DriverTemplateKey)
	if !ok {
		return nil
	}
	path, _ := TemplatePath(b.Host.Dir, name)
	content, err := b.readFile(path)
	if err == nil {
		b.template.pod, err = parsePod(content, b.has(release.PodDecimalModes))
	}
	if err != nil {
		return fmt.Errorf("Could not load pod from template file. %s: %w", path, err)
	}
	// A template saved from a live pod has one, and the server refuses it.
	delete(child(b.template.pod, "metadata"), "resourceVersion")

	containers, _ := child(b.template.pod, "spec")["containers"].([]any)
	if len(containers) > 0 {
		i := b.driverIndex(containers)
		if container, ok := containers[i].(map[string]any); ok {
			b.template.container = container
		}
		b.template.others = slices.Delete(containers, i, i+1)
	}
	return nil
}

func (b *builder) driverIndex(containers []any) int {
	name, ok := b.conf.Lookup("spark.kubernetes.driver.podTemplateContainerName")
	if !ok {
		return 0
	}
	i := slices.IndexFunc(containers, func(container any) bool { return text(container, "name") == name })
	if i < 0 {
		b.Log.Warn("KubernetesUtils", "specified container %s not found on pod template, falling back to taking the first container", name)
	}
	return max(i, 0)
}

// mounts are the names and paths that the driver's container already has.
func (t template) mounts() []corev1.VolumeMount {
	var mounts []corev1.VolumeMount
	list, _ := t.container["volumeMounts"].([]any)
	for _, mount := range list {
		mounts = append(mounts, corev1.VolumeMount{Name: text(mount, "name"), MountPath: text(mount, "mountPath")})
	}
	return mounts
}

// with lays the features' work over the template. As in stock, the driver's
// container comes last.
func (t template) with(pod *corev1.Pod, container *corev1.Container) map[string]any {
	container.Name = cmp.Or(text(t.container, "name"), "spark-kubernetes-driver")
	overlay(t.container, fieldsOf(container))
	overlay(t.pod, fieldsOf(pod))
	child(t.pod, "spec")["containers"] = append(t.others, t.container)
	return t.pod
}

// overlay merges mappings, appends to lists and replaces the rest.
func overlay(base, top map[string]any) {
	for key, value := range top {
		switch value := value.(type) {
		case map[string]any:
			overlay(child(base, key), value)
		case []any:
			list, _ := base[key].([]any)
			base[key] = append(list, value...)
		default:
			base[key] = value
		}
	}
}

func text(mapping any, key string) string {
	fields, _ := mapping.(map[string]any)
	value, _ := fields[key].(string)
	return value
}

// executorTemplate hands the executors' template to the driver, unread.
func (b *builder) executorTemplate() error {
	const dir, file, key = "/opt/spark/pod-template", "pod-spec-template.yml", "podspec-configmap-key"
	setting, ok := b.conf.Lookup(ExecutorTemplateKey)
	if !ok {
		return nil
	}
	path, _ := TemplatePath(b.Host.Dir, setting)
	content, err := b.readText(path)
	if err != nil {
		return fmt.Errorf("%s: %w", ExecutorTemplateKey, err)
	}
	name := b.prefix + "-driver-podspec-conf-map"
	b.addConfigMap(name, map[string]string{key: content})
	b.mount(corev1.VolumeMount{Name: "pod-template-volume", MountPath: dir}, configMapVolume(name, corev1.KeyToPath{Key: key, Path: file}))
	b.properties[ExecutorTemplateKey] = dir + "/" + file
	return nil
}
