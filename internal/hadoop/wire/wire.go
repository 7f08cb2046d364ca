// Package wire builds and reads protobuf messages by field number. Hadoop's
// protocols have hundreds of messages and we need a few fields of a few, so
// generated code would cost start-up time and buy nothing.
package wire

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Message is an encoded message. Its methods append a field, as append does,
// and write zero values too, since Hadoop tells them from absent ones.
type Message []byte

// Int appends an int32, int64, uint32, uint64 or enum field.
func (m Message) Int(field protowire.Number, v int64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

// ZigZag appends an sint32 or sint64 field.
func (m Message) ZigZag(field protowire.Number, v int64) Message {
	return m.Int(field, int64(protowire.EncodeZigZag(v)))
}

// Bool appends a bool field.
func (m Message) Bool(field protowire.Number, v bool) Message {
	return m.Int(field, int64(protowire.EncodeBool(v)))
}

// Text appends a string field.
func (m Message) Text(field protowire.Number, v string) Message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), v)
}

// Bytes appends a bytes field or a nested message.
func (m Message) Bytes(field protowire.Number, v []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

// Fields is a decoded message. An absent field reads as its zero value, and of
// a field given twice the last counts.
type Fields struct {
	list []field
	err  *error
}

type field struct {
	number protowire.Number
	kind   protowire.Type
	varint uint64
	bytes  []byte
}

// Parse decodes a message. Read the fields, then check Err.
func Parse(message []byte) Fields { return parse(message, new(error)) }

func parse(b []byte, err *error) Fields {
	fields := Fields{err: err}
	for len(b) > 0 {
		number, kind, size := protowire.ConsumeField(b)
		if size < 0 {
			*err = fmt.Errorf("malformed reply: %w", protowire.ParseError(size))
			break
		}
		_, _, tag := protowire.ConsumeTag(b)
		f := field{number: number, kind: kind}
		switch kind {
		case protowire.VarintType:
			f.varint, _ = protowire.ConsumeVarint(b[tag:])
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(b[tag:])
		}
		fields.list = append(fields.list, f)
		b = b[size:]
	}
	return fields
}

// Err reports whether the message, or a nested one read so far, is malformed.
func (f Fields) Err() error { return *f.err }

func (f Fields) last(number protowire.Number) field {
	for i := len(f.list) - 1; i >= 0; i-- {
		if f.list[i].number == number {
			return f.list[i]
		}
	}
	return field{}
}

// Has reports whether the field is present.
func (f Fields) Has(number protowire.Number) bool { return f.last(number).number != 0 }

// Int reads an int32, int64, uint32, uint64, enum or bool field.
func (f Fields) Int(number protowire.Number) int64 { return int64(f.last(number).varint) }

// Ints reads a repeated integer or enum field, packed or not.
func (f Fields) Ints(number protowire.Number) []int64 {
	var values []int64
	for _, field := range f.list {
		if field.number != number {
			continue
		}
		if field.kind == protowire.VarintType {
			values = append(values, int64(field.varint))
		}
		for packed := field.bytes; len(packed) > 0; {
			value, size := protowire.ConsumeVarint(packed)
			if size < 0 {
				*f.err = fmt.Errorf("malformed reply: %w", protowire.ParseError(size))
				break
			}
			values, packed = append(values, int64(value)), packed[size:]
		}
	}
	return values
}

// Text reads a string field.
func (f Fields) Text(number protowire.Number) string { return string(f.last(number).bytes) }

// Bytes reads a bytes field, or a nested message still encoded.
func (f Fields) Bytes(number protowire.Number) []byte { return f.last(number).bytes }

// Message reads a nested message.
func (f Fields) Message(number protowire.Number) Fields { return parse(f.Bytes(number), f.err) }

// Repeated reads a repeated string, bytes or message field, still encoded.
func (f Fields) Repeated(number protowire.Number) [][]byte {
	var values [][]byte
	for _, field := range f.list {
		if field.number == number {
			values = append(values, field.bytes)
		}
	}
	return values
}

// Messages reads a repeated message field.
func (f Fields) Messages(number protowire.Number) []Fields {
	var messages []Fields
	for _, encoded := range f.Repeated(number) {
		messages = append(messages, parse(encoded, f.err))
	}
	return messages
}

// CutDelimited splits off a message that its length precedes as a varint.
func CutDelimited(b []byte) (message, rest []byte, ok bool) {
	message, size := protowire.ConsumeBytes(b)
	if size < 0 {
		return nil, nil, false
	}
	return message, b[size:], true
}
