package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A builder collects what the features add.
type builder struct {
	Input
	Submission
	conf *sparkconf.Reader
	app  launcher.Application
	// prefix starts the name of most objects, and is unique to the submission.
	prefix string

	template template
	// pod and container are laid over the template at the end.
	pod       corev1.Pod
	container corev1.Container
	// properties are the settings that the driver starts with.
	properties map[string]string
}

func newBuilder(in Input) *builder {
	b := &builder{
		Input:      in,
		conf:       sparkconf.New(in.Plan.Conf, in.Host.Vars),
		app:        in.Plan.App,
		properties: maps.Clone(in.Plan.Conf),
	}
	b.AppID, b.AppName = newAppID(), "spark"
	if name, ok := b.raw("spark.app.name"); ok {
		b.AppName = name
	}
	b.Namespace = b.conf.String("spark.kubernetes.namespace", "default")
	b.prefix = resourcePrefix(b.AppName, uniqueID())
	return b
}

func (b *builder) has(trait release.Trait) bool { return trait.In(b.Host.Version) }

// raw is for the settings in which Spark resolves no ${} references.
func (b *builder) raw(key string) (string, bool) {
	value, ok := b.Plan.Conf[key]
	return value, ok
}

// first returns the value of the first key that is set.
func (b *builder) first(keys ...string) (string, bool) {
	for _, key := range keys {
		if value, ok := b.conf.Lookup(key); ok {
			return value, true
		}
	}
	return "", false
}

// choice reads a setting that has a few allowed values, the first by default.
func (b *builder) choice(key string, allowed ...string) (string, error) {
	value := b.conf.String(key, allowed[0])
	if !slices.Contains(allowed, value) {
		return "", fmt.Errorf("The value of %s should be one of %s, but was %s", key, strings.Join(allowed, ", "), value)
	}
	return value, nil
}

func quantity(key, text string) (resource.Quantity, error) {
	q, err := resource.ParseQuantity(sparkconf.Trim(text))
	if err != nil {
		return q, fmt.Errorf("%s: %q is not a Kubernetes quantity, such as 500m or 10Gi", key, text)
	}
	return q, nil
}

func (b *builder) setenv(name, value string) {
	b.container.Env = append(b.container.Env, corev1.EnvVar{Name: name, Value: value})
}

// mount adds a volume to the pod and mounts it in the driver's container.
func (b *builder) mount(at corev1.VolumeMount, source corev1.VolumeSource) {
	b.pod.Spec.Volumes = append(b.pod.Spec.Volumes, corev1.Volume{Name: at.Name, VolumeSource: source})
	b.container.VolumeMounts = append(b.container.VolumeMounts, at)
}

// add adds a dependent, given as a pointer to a typed object.
func (b *builder) add(kind Kind, name string, typed any) {
	fields := fieldsOf(typed)
	fields["apiVersion"], fields["kind"] = kind.APIVersion, kind.Name
	metadata := child(fields, "metadata")
	metadata["name"], metadata["namespace"] = name, b.Namespace
	b.Dependents = append(b.Dependents, Object{
		Kind: kind, Namespace: b.Namespace, Name: name, Fields: fields,
		Reusable: kind == Claim && !strings.Contains(name, b.prefix),
	})
}

func (b *builder) addConfigMap(name string, data map[string]string) {
	b.add(ConfigMap, name, &corev1.ConfigMap{Immutable: new(true), Data: data})
}

func (b *builder) addSecret(name string, data map[string][]byte) {
	b.add(Secret, name, &corev1.Secret{Immutable: new(true), Data: data})
}

// unmet words an error as Scala's require does.
func unmet(format string, a ...any) error { return fmt.Errorf("requirement failed: "+format, a...) }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// split is Java's String.split, which drops empty parts at the end.
func split(text, separator string) []string {
	return strings.Split(strings.TrimRight(text, separator), separator)
}
