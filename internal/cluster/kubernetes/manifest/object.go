package manifest

import "k8s.io/apimachinery/pkg/runtime"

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

// fieldsOf converts a typed object. Unlike encoding/json, the converter looks
// only at the types that are in use, which saves a millisecond on a pod.
func fieldsOf(typed any) map[string]any {
	// It fails only on types that JSON cannot hold, and the API has none.
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	delete(fields, "status")
	return fields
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
