// Package javaser reads and writes Java's object serialization streams as
// plain data. It runs nothing that a stream names.
//
// A value is nil, a string, a primitive (bool, int8, uint16, int16, int32,
// int64, float32, float64), []any for an array, Class, Enum or *Object.
package javaser

// An Object is an instance of a serializable class. Decoded objects may refer
// to each other in cycles.
type Object struct {
	Class string
	// Fields holds the fields of the class and of its superclasses.
	Fields map[string]any
	// Extra is what the class's writeObject method adds: values, and []byte
	// for primitive data.
	Extra []any
}

// A Class is a java.lang.Class, by name.
type Class string

// An Enum is a constant of a Java enum.
type Enum struct{ Class, Name string }

// Field returns a field of value, or T's zero value if value is not an object
// with such a field of that type.
func Field[T any](value any, name string) T {
	var field T
	if object, ok := value.(*Object); ok && object != nil {
		field, _ = object.Fields[name].(T)
	}
	return field
}

// The numbers of the Java Object Serialization Specification, chapter 6.
const (
	streamHeader = "\xac\xed\x00\x05"
	firstHandle  = 0x7e0000

	tagNull       = 0x70
	tagReference  = 0x71
	tagClassDesc  = 0x72
	tagObject     = 0x73
	tagString     = 0x74
	tagArray      = 0x75
	tagClass      = 0x76
	tagBlock      = 0x77
	tagEndBlock   = 0x78
	tagReset      = 0x79
	tagLongBlock  = 0x7a
	tagLongString = 0x7c
	tagEnum       = 0x7e

	flagWriteMethod    = 0x01
	flagExternalizable = 0x04
	flagSerializable   = 0x02
	flagBlockData      = 0x08
	flagEnum           = 0x10
)
