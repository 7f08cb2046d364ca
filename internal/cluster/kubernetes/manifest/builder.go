package manifest

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A builder collects what the features add.
type builder struct {
	Input
	Submission
	// ctx ends the reading of files. A builder lives only for the call of Build.
	ctx  context.Context
	conf *sparkconf.Reader
	app  launcher.Application
	// prefix starts the name of most objects, and is unique to the submission.
	prefix string

	template template
	// pod and container are laid over the template at the end.
	pod       kubetypes.Pod
	container kubetypes.Container
	// properties are the settings that the driver starts with.
	properties map[string]string
}

func newBuilder(ctx context.Context, in Input) *builder {
	b := &builder{
		Input:      in,
		ctx:        ctx,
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

// quantity checks a number with a unit or an exponent, and leaves it as text.
func quantity(key, text string) (string, error) {
	text = sparkconf.Trim(text)
	number := strings.TrimRight(text, "numkKMGTPEi")
	units := strings.Fields("n u m k M G T P E Ki Mi Gi Ti Pi Ei")
	unit := text[len(number):]
	_, err := strconv.ParseFloat(number, 64)
	if err != nil || strings.Trim(number, "0123456789.+-eE") != "" || unit != "" && (!slices.Contains(units, unit) || strings.ContainsAny(number, "eE")) {
		return "", fmt.Errorf("%s: %q is not a Kubernetes quantity, such as 500m or 10Gi", key, text)
	}
	return text, nil
}

func (b *builder) setenv(name, value string) {
	b.container.Env = append(b.container.Env, kubetypes.EnvVar{Name: name, Value: value})
}

// mount adds a volume to the pod and mounts it in the driver's container.
func (b *builder) mount(at kubetypes.VolumeMount, source kubetypes.VolumeSource) {
	b.pod.Spec.Volumes = append(b.pod.Spec.Volumes, kubetypes.Volume{Name: at.Name, VolumeSource: source})
	b.container.VolumeMounts = append(b.container.VolumeMounts, at)
}

// object gives fields their kind, name and namespace.
func (b *builder) object(kind Kind, name string, fields map[string]any) Object {
	fields["apiVersion"], fields["kind"] = kind.APIVersion, kind.Name
	metadata := child(fields, "metadata")
	metadata["name"], metadata["namespace"] = name, b.Namespace
	// A template saved from a live object has one, and the server refuses it.
	delete(metadata, "resourceVersion")
	return Object{Kind: kind, Namespace: b.Namespace, Name: name, Fields: fields, Reusable: kind == Claim && !strings.Contains(name, b.prefix)}
}

// add adds a dependent, given as a pointer to a typed object.
func (b *builder) add(kind Kind, name string, typed any) {
	b.Dependents = append(b.Dependents, b.object(kind, name, fieldsOf(typed)))
}

func (b *builder) addConfigMap(name string, data map[string]string) {
	b.add(ConfigMap, name, &kubetypes.Data{Immutable: true, Data: data})
}

func (b *builder) addSecret(name string, data map[string][]byte) {
	encoded := map[string]string{}
	for key, value := range data {
		encoded[key] = base64.StdEncoding.EncodeToString(value)
	}
	b.add(Secret, name, &kubetypes.Data{Immutable: true, Data: encoded})
}

// unmet words an error as Scala's require does.
func unmet(format string, a ...any) error { return fmt.Errorf("requirement failed: "+format, a...) }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// split is Java's String.split, which drops empty parts at the end.
func split(text, separator string) []string {
	return strings.Split(strings.TrimRight(text, separator), separator)
}
