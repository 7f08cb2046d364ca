// Package wire builds and reads protobuf messages by field number. Hadoop's
// protocols have hundreds of messages and we need a few fields of a few, so
// generated code would cost start-up time and buy nothing. Even protobuf's
// protowire costs some: it links a package that reads the program's own file.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
)

// Number is the number of a field.
type Number int32

// The wire types, but for groups, which Hadoop does not use.
const varintType, fixed64Type, bytesType, fixed32Type = 0, 1, 2, 5

// Message is an encoded message. Its methods append a field, as append does,
// and write zero values too, since Hadoop tells them from absent ones.
type Message []byte

func (m Message) tag(field Number, kind uint64) Message {
	return binary.AppendUvarint(m, uint64(field)<<3|kind)
}

// Int appends an int32, int64, uint32, uint64 or enum field.
func (m Message) Int(field Number, v int64) Message {
	return binary.AppendUvarint(m.tag(field, varintType), uint64(v))
}

// ZigZag appends an sint32 or sint64 field.
func (m Message) ZigZag(field Number, v int64) Message {
	return binary.AppendVarint(m.tag(field, varintType), v)
}

// Fixed64 appends an sfixed64 field.
func (m Message) Fixed64(field Number, v int64) Message {
	return binary.LittleEndian.AppendUint64(m.tag(field, fixed64Type), uint64(v))
}

// Fixed32 appends an sfixed32 field.
func (m Message) Fixed32(field Number, v int32) Message {
	return binary.LittleEndian.AppendUint32(m.tag(field, fixed32Type), uint32(v))
}

// Bool appends a bool field.
func (m Message) Bool(field Number, v bool) Message {
	if v {
		return m.Int(field, 1)
	}
	return m.Int(field, 0)
}

// Text appends a string field.
func (m Message) Text(field Number, v string) Message { return m.Bytes(field, []byte(v)) }

// Bytes appends a bytes field or a nested message.
func (m Message) Bytes(field Number, v []byte) Message {
	return AppendDelimited(m.tag(field, bytesType), v)
}

// Fields is a decoded message. An absent field reads as its zero value, and of
// a field given twice the last counts.
type Fields struct {
	list []field
	err  *error
}

type field struct {
	number  Number
	kind    uint64
	integer uint64
	bytes   []byte
}

var errMalformed = errors.New("malformed reply: not a protobuf message")

// Parse decodes a message. Read the fields, then check Err.
func Parse(message []byte) Fields { return parse(message, new(error)) }

func parse(b []byte, err *error) Fields {
	fields := Fields{err: err}
	for len(b) > 0 {
		f, rest, ok := cutField(b)
		if !ok {
			*err = errMalformed
			break
		}
		fields.list, b = append(fields.list, f), rest
	}
	return fields
}

func cutField(b []byte) (f field, rest []byte, ok bool) {
	tag, b, ok := cutVarint(b)
	switch f.number, f.kind = Number(tag>>3), tag&7; {
	case !ok || f.number == 0 || tag>>3 > math.MaxInt32:
		return f, nil, false
	case f.kind == varintType:
		f.integer, rest, ok = cutVarint(b)
	case f.kind == bytesType:
		f.bytes, rest, ok = CutDelimited(b)
	case f.kind == fixed64Type && len(b) >= 8:
		f.integer, rest = binary.LittleEndian.Uint64(b), b[8:]
	case f.kind == fixed32Type && len(b) >= 4:
		f.integer, rest = uint64(int32(binary.LittleEndian.Uint32(b))), b[4:]
	default:
		ok = false
	}
	return f, rest, ok
}

func cutVarint(b []byte) (value uint64, rest []byte, ok bool) {
	value, size := binary.Uvarint(b)
	return value, b[max(size, 0):], size > 0
}

// Err reports whether the message, or a nested one read so far, is malformed.
func (f Fields) Err() error { return *f.err }

func (f Fields) last(number Number) field {
	for i := len(f.list) - 1; i >= 0; i-- {
		if f.list[i].number == number {
			return f.list[i]
		}
	}
	return field{}
}

// Has reports whether the field is present.
func (f Fields) Has(number Number) bool { return f.last(number).number != 0 }

// Int reads an int32, int64, uint32, uint64, sfixed32, sfixed64, enum or bool field.
func (f Fields) Int(number Number) int64 { return int64(f.last(number).integer) }

// ZigZag reads an sint32 or sint64 field.
func (f Fields) ZigZag(number Number) int64 {
	v := f.last(number).integer
	return int64(v>>1) ^ -int64(v&1)
}

// Ints reads a repeated integer or enum field, packed or not.
func (f Fields) Ints(number Number) []int64 {
	var values []int64
	for _, field := range f.list {
		if field.number != number {
			continue
		}
		if field.kind == varintType {
			values = append(values, int64(field.integer))
		}
		for packed := field.bytes; len(packed) > 0; {
			value, rest, ok := cutVarint(packed)
			if !ok {
				*f.err = errMalformed
				break
			}
			values, packed = append(values, int64(value)), rest
		}
	}
	return values
}

// Text reads a string field.
func (f Fields) Text(number Number) string { return string(f.last(number).bytes) }

// Bytes reads a bytes field, or a nested message still encoded.
func (f Fields) Bytes(number Number) []byte { return f.last(number).bytes }

// Message reads a nested message.
func (f Fields) Message(number Number) Fields { return parse(f.Bytes(number), f.err) }

// Repeated reads a repeated string, bytes or message field, still encoded.
func (f Fields) Repeated(number Number) [][]byte {
	var values [][]byte
	for _, field := range f.list {
		if field.number == number {
			values = append(values, field.bytes)
		}
	}
	return values
}

// Messages reads a repeated message field.
func (f Fields) Messages(number Number) []Fields {
	var messages []Fields
	for _, encoded := range f.Repeated(number) {
		messages = append(messages, parse(encoded, f.err))
	}
	return messages
}

// AppendDelimited appends the length of a message as a varint, and then the message.
func AppendDelimited(b, message []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(message))), message...)
}

// CutDelimited splits off what AppendDelimited wrote.
func CutDelimited(b []byte) (message, rest []byte, ok bool) {
	size, b, ok := cutVarint(b)
	if !ok || size > uint64(len(b)) {
		return nil, nil, false
	}
	return b[:size:size], b[size:], true
}
