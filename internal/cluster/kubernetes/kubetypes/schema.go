package kubetypes

import (
	_ "embed"
	"strings"
)

// A Type is what the API wants in some place of an object: one of the
// constants, []ELEM for a list, {}ELEM for a map, or the name of a struct.
type Type string

// The scalars, and the objects that templates describe.
const (
	// Any is a field that is not known, or that takes several forms, as a quantity does.
	Any    Type = ""
	String Type = "string"
	Bool   Type = "bool"
	Int    Type = "int"

	PodType      Type = "Pod"
	PodGroupType Type = "PodGroup"
)

// podSchema has a line "STRUCT.FIELD TYPE" for each field beneath a pod. It is
// searched as it is. To renew it: go test -write-schema.
//
//go:embed pod.schema
var podSchema string

// podGroupSchema is the same for Volcano's PodGroup. Stock writes its quantities as strings.
const podGroupSchema = `
PodGroup.metadata ObjectMeta
PodGroup.spec PodGroupSpec
PodGroupSpec.minMember int
PodGroupSpec.minResources {}string
PodGroupSpec.minTaskMember {}int
PodGroupSpec.priorityClassName string
PodGroupSpec.queue string
`

// IsList reports whether the type is a list.
func (t Type) IsList() bool { return strings.HasPrefix(string(t), "[]") }

// IsScalar reports whether the type is String, Bool or Int.
func (t Type) IsScalar() bool { return t == String || t == Bool || t == Int }

// At returns the type of a struct's field, or of the items of a list or a map.
func (t Type) At(field string) Type {
	switch {
	case t == Any:
		return Any
	case t.IsList(), strings.HasPrefix(string(t), "{}"):
		return t[2:]
	}
	schema := podSchema
	if strings.HasPrefix(string(t), string(PodGroupType)) {
		schema = podGroupSchema
	}
	_, rest, _ := strings.Cut(schema, "\n"+string(t)+"."+field+" ")
	inner, _, _ := strings.Cut(rest, "\n")
	return Type(inner)
}
