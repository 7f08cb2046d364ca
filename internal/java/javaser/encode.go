package javaser

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Encode returns the stream of one value, which has no cycles.
// Arrays become Object[], and the primitives are bool and int32. An object must
// have exactly the fields that its class declares: superclasses are left out,
// which Java accepts, so they must have no state.
func (c Classes) Encode(value any) ([]byte, error) {
	e := encoder{classes: c, out: []byte(streamHeader), described: map[string]uint32{}}
	e.value(value)
	return e.out, e.err
}

// EncodeNext is Encode for a value that follows another in the same stream. It
// starts by telling the reader to forget the earlier handles.
func (c Classes) EncodeNext(value any) ([]byte, error) {
	stream, err := c.Encode(value)
	return append([]byte{tagReset}, stream[len(streamHeader):]...), err
}

type encoder struct {
	classes Classes
	out     []byte
	err     error
	// handles counts what a reader would give a handle to.
	handles   uint32
	described map[string]uint32
}

func (e *encoder) fail(format string, a ...any) { e.err = errors.Join(e.err, fmt.Errorf(format, a...)) }

func (e *encoder) value(value any) {
	switch v := value.(type) {
	case nil:
		e.out = append(e.out, tagNull)
	case string:
		e.string(v)
	case Class:
		e.instance(tagClass, e.class(string(v)))
	case Enum:
		e.instance(tagEnum, &classFile{name: v.Class, access: accessEnum, uid: new(uint64)})
		e.string(v.Name)
	case []any:
		const publicFinalAbstract = 0x0411
		e.instance(tagArray, &classFile{name: "[Ljava.lang.Object;", access: publicFinalAbstract})
		e.out = binary.BigEndian.AppendUint32(e.out, uint32(len(v)))
		for _, element := range v {
			e.value(element)
		}
	case *Object:
		e.object(v)
	default:
		e.fail("cannot serialize a %T as an object", value)
	}
}

func (e *encoder) string(s string) {
	text := modifiedUTF8(s)
	if len(text) <= math.MaxUint16 {
		e.out = binary.BigEndian.AppendUint16(append(e.out, tagString), uint16(len(text)))
	} else {
		e.out = binary.BigEndian.AppendUint64(append(e.out, tagLongString), uint64(len(text)))
	}
	e.out = append(e.out, text...)
	e.handles++
}

func (e *encoder) class(name string) *classFile {
	if e.classes[name] == nil {
		e.fail("the class %s is not loaded", name)
		return &classFile{}
	}
	return e.classes[name]
}

// instance starts a value of a class, which is described on its first use.
func (e *encoder) instance(tag byte, class *classFile) {
	e.out = append(e.out, tag)
	if handle, ok := e.described[class.name]; ok {
		e.out = binary.BigEndian.AppendUint32(append(e.out, tagReference), firstHandle+handle)
	} else {
		e.describe(class)
	}
	e.handles++
}

func (e *encoder) describe(class *classFile) {
	e.described[class.name] = e.handles
	e.handles++
	flags := byte(flagSerializable)
	if class.hasMethod("writeObject") {
		flags |= flagWriteMethod
	}
	if class.access&accessEnum != 0 {
		flags |= flagEnum
	}
	fields := class.serialFields()
	e.out = AppendUTF(append(e.out, tagClassDesc), class.name)
	e.out = binary.BigEndian.AppendUint64(e.out, class.serialVersionUID())
	e.out = binary.BigEndian.AppendUint16(append(e.out, flags), uint16(len(fields)))
	for _, field := range fields {
		e.out = AppendUTF(append(e.out, field.descriptor[0]), field.name)
		if !field.primitive() {
			e.string(field.descriptor)
		}
	}
	e.out = append(e.out, tagEndBlock, tagNull)
}

func (e *encoder) object(object *Object) {
	class := e.class(object.Class)
	e.instance(tagObject, class)
	fields := class.serialFields()
	if len(fields) != len(object.Fields) || len(object.Extra) > 0 && !class.hasMethod("writeObject") {
		e.fail("the class %s has a layout that is not known", object.Class)
	}
	for _, field := range fields {
		if value, ok := object.Fields[field.name]; !ok || !e.field(field, value) {
			e.fail("the field %s of %s is not known", field.name, object.Class)
		}
	}
	if !class.hasMethod("writeObject") {
		return
	}
	for _, item := range object.Extra {
		data, ok := item.([]byte)
		if !ok {
			e.value(item)
		}
		for block := range slices.Chunk(data, math.MaxUint8) {
			e.out = append(append(e.out, tagBlock, byte(len(block))), block...)
		}
	}
	e.out = append(e.out, tagEndBlock)
}

// field writes a value and reports whether it suits the field.
func (e *encoder) field(field member, value any) bool {
	switch value.(type) {
	case bool:
		e.out, _ = binary.Append(e.out, binary.BigEndian, value) // It has a fixed size.
		return field.descriptor == "Z"
	case int32:
		e.out, _ = binary.Append(e.out, binary.BigEndian, value)
		return field.descriptor == "I"
	default:
		e.value(value)
		return !field.primitive()
	}
}
