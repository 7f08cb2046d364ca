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
	accessEnum      = 0x4000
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
	// pool has the bytes of each constant. Few of them are ever needed.
	pool [][]byte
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
	p.attribute("InnerClasses", func(a classParser) {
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
	p.pool = make([][]byte, p.number(2))
	for index := 1; index < len(p.pool) && p.err == nil; index++ {
		switch tag := p.number(1); tag {
		case 1: // Utf8
			p.pool[index] = p.bytes(p.number(2))
		case 5, 6: // Long and Double take two entries.
			p.pool[index] = p.bytes(8)
			index++
		case 7, 8, 16, 19, 20: // Class is the first of these.
			p.pool[index] = p.bytes(2)
		case 15:
			p.bytes(3)
		case 3, 4, 9, 10, 11, 12, 17, 18:
			p.bytes(4)
		default:
			p.fail("unknown kind of constant %d", tag)
		}
	}
}

// constant reads an index into the pool, and returns a parser of what is there.
func (p *classParser) constant() classParser {
	entry := classParser{pool: p.pool}
	if index := p.number(2); index < uint64(len(p.pool)) {
		entry.rest = p.pool[index]
	}
	return entry
}

func (p *classParser) name() string {
	name, _ := fromModifiedUTF8(p.constant().rest)
	return name
}

func (p *classParser) className() string {
	class := p.constant()
	return strings.ReplaceAll(class.name(), "/", ".")
}

func (p *classParser) members(class *classFile) (members []member) {
	p.times(p.number(2), func() {
		m := member{p.number(2), p.name(), p.name()}
		p.attribute("ConstantValue", func(a classParser) {
			if value := a.constant(); m.name == "serialVersionUID" && m.access&accessStatic != 0 {
				class.uid = new(value.number(8))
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
func (p *classParser) attribute(name string, parse func(classParser)) {
	p.times(p.number(2), func() {
		if found, content := p.constant().rest, p.bytes(p.number(4)); string(found) == name {
			parse(classParser{cursor{rest: content}, p.pool})
		}
	})
}
