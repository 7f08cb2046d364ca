package manifest

import (
	"encoding/json"
	"reflect"
	"strings"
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
)

// An Object is one manifest.
type Object struct {
	Kind            Kind
	Namespace, Name string
	// Reusable is true if the user chose the name, and an object that already
	// has it will do.
	Reusable bool
	// Fields is the whole manifest, as JSON has it.
	Fields map[string]any
}

// fieldsOf converts a pointer to a typed object, and leaves out zero fields.
// encoding/json and apimachinery's converter first study every type that a pod
// can hold, which costs a fifth of a whole submission.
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
		if name := jsonName(v.Type().Field(i)); name == "" {
			addFields(fields, value)
		} else {
			fields[name] = untyped(value)
		}
	}
}

// jsonName is empty for a struct whose fields are inlined.
func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func untyped(v reflect.Value) any {
	switch value := v.Interface().(type) {
	case json.Marshaler, []byte:
		return value
	}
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

// child returns the mapping under key, which it adds if there is none.
func child(fields map[string]any, key string) map[string]any {
	inner, ok := fields[key].(map[string]any)
	if !ok {
		inner = map[string]any{}
		fields[key] = inner
	}
	return inner
}
