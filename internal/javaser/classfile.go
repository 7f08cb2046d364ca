package javaser

import (
	"slices"
	"strings"
)

// The access flags of the Java Virtual Machine Specification, chapter 4.
const (
	accessPrivate   = 0x0002
	accessStatic    = 0x0008
	accessTransient = 0x0080
)

// A member is a field or a method.
type member struct {
	access           uint64
	name, descriptor string
}

func (m member) primitive() bool {
	return !strings.HasPrefix(m.descriptor, "L") && !strings.HasPrefix(m.descriptor, "[")
}

// A classFile is what serialization needs to know of a compiled class.
type classFile struct {
	name            string
	access          uint64
	interfaces      []string
	fields, methods []member
	// uid is the serialVersionUID that the class declares, if it does.
	uid *uint64
}

// serialFields returns the fields in a stream's order: primitives first, each
// kind by name.
func (c *classFile) serialFields() []member {
	fields := slices.DeleteFunc(slices.Clone(c.fields), func(f member) bool {
		return f.access&(accessStatic|accessTransient) != 0
	})
	slices.SortFunc(fields, func(a, b member) int {
		switch {
		case a.primitive() == b.primitive():
			return strings.Compare(a.name, b.name)
		case a.primitive():
			return -1
		default:
			return 1
		}
	})
	return fields
}

func (c *classFile) hasMethod(name string) bool {
	return slices.ContainsFunc(c.methods, func(m member) bool { return m.name == name })
}

type classParser struct {
	cursor
	// pool is the constant pool: strings, and the numbers that other entries hold.
	pool []any
}

func parseClass(data []byte) (*classFile, error) {
	p := classParser{cursor: cursor{rest: data}}
	if p.number(4) != 0xcafebabe {
		p.fail("not a class file")
	}
	p.number(4) // The format's version.
	p.readPool()
	class := &classFile{access: p.number(2), name: p.className()}
	p.number(2) // The superclass.
	p.times(p.number(2), func() { class.interfaces = append(class.interfaces, p.className()) })
	class.fields = p.members(class)
	class.methods = p.members(class)
	// A nested class's modifiers are those in its InnerClasses entry.
	p.attribute("InnerClasses", func(a *classParser) {
		a.times(a.number(2), func() {
			name, _, access := a.className(), a.number(4), a.number(2)
			if name == class.name {
				class.access = access
			}
		})
	})
	return class, p.err
}

func (p *classParser) readPool() {
	p.pool = make([]any, p.number(2))
	for index := 1; index < len(p.pool) && p.err == nil; index++ {
		switch tag := p.number(1); tag {
		case 1: // Utf8
			p.pool[index] = p.text(2)
		case 7: // Class
			p.pool[index] = p.number(2)
		case 5, 6: // Long and Double take two entries.
			p.pool[index] = p.number(8)
			index++
		case 8, 16, 19, 20:
			p.bytes(2)
		case 15:
			p.bytes(3)
		case 3, 4, 9, 10, 11, 12, 17, 18:
			p.bytes(4)
		default:
			p.fail("unknown kind of constant %d", tag)
		}
	}
}

// constant reads an index into the pool and returns what is there.
func constant[T any](p *classParser) T { return entry[T](p, p.number(2)) }

func entry[T any](p *classParser, index uint64) (value T) {
	if index < uint64(len(p.pool)) {
		value, _ = p.pool[index].(T)
	}
	return value
}

func (p *classParser) className() string {
	return strings.ReplaceAll(entry[string](p, constant[uint64](p)), "/", ".")
}

func (p *classParser) members(class *classFile) (members []member) {
	p.times(p.number(2), func() {
		m := member{p.number(2), constant[string](p), constant[string](p)}
		p.attribute("ConstantValue", func(a *classParser) {
			if m.name == "serialVersionUID" && m.access&accessStatic != 0 {
				class.uid = new(constant[uint64](a))
			}
		})
		if m.descriptor == "" {
			p.fail("a member has no type")
		}
		members = append(members, m)
	})
	return members
}

// attribute reads a table of attributes, and parses the one of that name.
func (p *classParser) attribute(name string, parse func(*classParser)) {
	p.times(p.number(2), func() {
		if found, content := constant[string](p), p.bytes(p.number(4)); found == name {
			parse(&classParser{cursor{rest: content}, p.pool})
		}
	})
}
