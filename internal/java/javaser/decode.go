package javaser

import (
	"fmt"
	"math"
)

// The limits of Decode. Spark's replies are a few kilobytes, an exception with
// its stack traces some tens, and each cause nests one level deeper.
const (
	MaxSize  = 1 << 20
	maxDepth = 200
	// maxLineage bounds a class and its superclasses.
	maxLineage = 32
)

// Decode returns the first value of a stream. Its time and memory are in
// proportion to the size of the stream.
func Decode(stream []byte) (any, error) {
	d := decoder{cursor: cursor{rest: stream}}
	if len(stream) > MaxSize {
		d.fail("%d bytes are more than the limit of %d", len(stream), MaxSize)
	}
	if string(d.bytes(uint64(len(streamHeader)))) != streamHeader {
		d.fail("wrong header")
	}
	value := d.value()
	if d.err != nil {
		return nil, fmt.Errorf("bad Java serialization stream: %w", d.err)
	}
	return value, nil
}

type decoder struct {
	cursor
	handles []any
	depth   int
}

// A layout is a class as a stream describes it.
type layout struct {
	name   string
	flags  uint64
	fields []member
	// lineage is the superclasses, topmost first, and then the class.
	lineage []*layout
}

// reserve returns a new handle. It stands for null until it is filled.
func (d *decoder) reserve() int {
	d.handles = append(d.handles, nil)
	return len(d.handles) - 1
}

func (d *decoder) keep(value any) any {
	d.handles = append(d.handles, value)
	return value
}

func (d *decoder) value() any {
	value := d.item()
	if _, ok := value.(*layout); ok {
		d.fail("a class descriptor in place of a value")
		return nil
	}
	return value
}

// item reads a value or a *layout.
func (d *decoder) item() any {
	if d.depth++; d.depth > maxDepth {
		d.fail("nested more than %d deep", maxDepth)
	}
	defer func() { d.depth-- }()
	switch tag := d.number(1); tag {
	case tagNull:
	case tagReference:
		if handle := d.number(4) - firstHandle; handle < uint64(len(d.handles)) {
			return d.handles[handle]
		}
		d.fail("unknown handle")
	case tagString:
		return d.keep(d.text(2))
	case tagLongString:
		return d.keep(d.text(8))
	case tagClassDesc:
		return d.newLayout()
	case tagClass:
		return d.keep(Class(d.layout().name))
	case tagEnum:
		class, handle := d.layout(), d.reserve()
		name, _ := d.value().(string)
		d.handles[handle] = Enum{class.name, name}
		return d.handles[handle]
	case tagArray:
		return d.array()
	case tagObject:
		return d.object()
	default:
		d.fail("unexpected tag %#x", tag)
	}
	return nil
}

func (d *decoder) layout() *layout {
	class, ok := d.item().(*layout)
	if !ok {
		d.fail("a class descriptor is missing")
		return &layout{}
	}
	return class
}

// newLayout fills the handle last, so that no class can extend itself.
func (d *decoder) newLayout() *layout {
	class := &layout{name: d.text(2)}
	d.number(8) // serialVersionUID
	handle := d.reserve()
	class.flags = d.number(1)
	d.times(d.number(2), func() {
		field := member{descriptor: string(d.bytes(1)), name: d.text(2)}
		if !field.primitive() {
			d.value() // The field's type.
		}
		class.fields = append(class.fields, field)
	})
	d.extra()
	if super, ok := d.item().(*layout); ok {
		class.lineage = append(class.lineage, super.lineage...)
	}
	if class.lineage = append(class.lineage, class); len(class.lineage) > maxLineage {
		d.fail("more than %d superclasses", maxLineage)
	}
	d.handles[handle] = class
	return class
}

func (d *decoder) array() []any {
	class, handle := d.layout(), d.reserve()
	if len(class.name) < 2 || class.name[0] != '[' {
		d.fail("%q is not an array class", class.name)
		return nil
	}
	// The length is not trusted: the slice grows with what is really there.
	elements := []any{}
	d.times(d.number(4), func() { elements = append(elements, d.typed(class.name[1:2])) })
	d.handles[handle] = elements
	return elements
}

func (d *decoder) object() *Object {
	class := d.layout()
	object := &Object{Class: class.name, Fields: map[string]any{}}
	d.keep(object)
	if class.flags&flagExternalizable != 0 {
		if class.flags&flagBlockData == 0 {
			d.fail("only the class %s can read its own data", class.name)
		}
		object.Extra = d.extra()
		return object
	}
	for _, ancestor := range class.lineage {
		for _, field := range ancestor.fields {
			if d.err != nil {
				return nil
			}
			object.Fields[field.name] = d.typed(field.descriptor)
		}
		if ancestor.flags&flagWriteMethod != 0 {
			object.Extra = append(object.Extra, d.extra()...)
		}
	}
	return object
}

// typed reads a field or an element of the type with the given code.
func (d *decoder) typed(code string) any {
	switch code {
	case "Z":
		return d.number(1) != 0
	case "B":
		return int8(d.number(1))
	case "C":
		return uint16(d.number(2))
	case "S":
		return int16(d.number(2))
	case "I":
		return int32(d.number(4))
	case "J":
		return int64(d.number(8))
	case "F":
		return math.Float32frombits(uint32(d.number(4)))
	case "D":
		return math.Float64frombits(d.number(8))
	default:
		return d.value()
	}
}

// extra reads blocks and values up to the end marker.
func (d *decoder) extra() (items []any) {
	for len(d.rest) > 0 && d.rest[0] != tagEndBlock {
		switch d.rest[0] {
		case tagBlock:
			d.bytes(1)
			items = append(items, d.bytes(d.number(1)))
		case tagLongBlock:
			d.bytes(1)
			items = append(items, d.bytes(d.number(4)))
		default:
			items = append(items, d.value())
		}
	}
	d.bytes(1)
	return items
}
