package manifest

import (
	"maps"
	"reflect"
)

// A Kind is a type of object, and where the API keeps it.
type Kind struct{ APIVersion, Name, Resource string }

// The kinds that a submission consists of.
var (
	Pod           = Kind{"v1", "Pod", "pods"}
	ConfigMap     = Kind{"v1", "ConfigMap", "configmaps"}
	Secret        = Kind{"v1", "Secret", "secrets"}
	Service       = Kind{"v1", "Service", "services"}
	Claim         = Kind{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"}
	NetworkPolicy = Kind{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"}
	PodGroup      = Kind{"scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"}
)

// An Object is one manifest.
type Object struct {
	Kind            Kind
	Namespace, Name string
	// Reusable is true if the user chose the name, and an object that already
	// has it will do.
	Reusable bool
	// Fields is the whole manifest, in plain maps, lists and scalars.
	Fields map[string]any
}

// Mounted reports whether the pod cannot start without the object.
func (o Object) Mounted() bool { return o.Kind == ConfigMap || o.Kind == Secret || o.Kind == Claim }

// OwnedBy returns a copy that is deleted when the pod with that name and uid is.
func (o Object) OwnedBy(pod, uid string) Object {
	fields, metadata := map[string]any{}, map[string]any{}
	maps.Copy(fields, o.Fields)
	maps.Copy(metadata, mapping(o.Fields, "metadata"))
	metadata["ownerReferences"] = []any{map[string]any{"apiVersion": Pod.APIVersion, "kind": Pod.Name, "name": pod, "uid": uid, "controller": true}}
	fields["metadata"], o.Fields = metadata, fields
	return o
}

// fieldsOf converts a pointer to a typed object, and leaves out zero fields.
func fieldsOf(typed any) map[string]any {
	fields := map[string]any{}
	addFields(fields, reflect.ValueOf(typed).Elem())
	return fields
}

func addFields(fields map[string]any, v reflect.Value) {
	for i := range v.NumField() {
		value := v.Field(i)
		if value.IsZero() || value.Kind() == reflect.Map && value.Len() == 0 {
			continue
		}
		if name := v.Type().Field(i).Tag.Get("json"); name == "" {
			addFields(fields, value) // It is inlined.
		} else {
			fields[name] = untyped(value)
		}
	}
}

func untyped(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Pointer:
		return untyped(v.Elem())
	case reflect.Struct:
		fields := map[string]any{}
		addFields(fields, v)
		return fields
	case reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[key.String()] = untyped(value)
		}
		return entries
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = untyped(v.Index(i))
		}
		return items
	default:
		return v.Interface()
	}
}

// mapping returns the mapping under key, or nil.
func mapping(fields map[string]any, key string) map[string]any {
	inner, _ := fields[key].(map[string]any)
	return inner
}

// child returns the mapping under key, which it adds if there is none.
func child(fields map[string]any, key string) map[string]any {
	inner, ok := fields[key].(map[string]any)
	if !ok {
		inner = map[string]any{}
		fields[key] = inner
	}
	return inner
}
