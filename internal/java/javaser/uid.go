package javaser

import (
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"slices"
	"strings"
)

// The access flags that count towards a serialVersionUID.
const (
	classModifiers  = 0x0611
	fieldModifiers  = 0x00df
	methodModifiers = 0x0d3f
)

// serialVersionUID is the declared one, or else the digest of the class's
// signature that section 4.6 of the serialization specification defines.
func (c *classFile) serialVersionUID() uint64 {
	if c.uid != nil {
		return *c.uid
	}
	b := binary.BigEndian.AppendUint32(AppendUTF(nil, c.name), uint32(c.access&classModifiers))
	for _, name := range slices.Sorted(slices.Values(c.interfaces)) {
		b = AppendUTF(b, name)
	}
	add := func(name string, access uint64, descriptor string) {
		b = AppendUTF(binary.BigEndian.AppendUint32(AppendUTF(b, name), uint32(access)), descriptor)
	}
	for _, f := range sorted(c.fields) {
		if f.access&accessPrivate == 0 || f.access&(accessStatic|accessTransient) == 0 {
			add(f.name, f.access&fieldModifiers, f.descriptor)
		}
	}
	if c.hasMethod("<clinit>") {
		add("<clinit>", accessStatic, "()V")
	}
	for _, constructors := range []bool{true, false} {
		for _, m := range sorted(c.methods) {
			if m.access&accessPrivate == 0 && m.name != "<clinit>" && constructors == (m.name == "<init>") {
				add(m.name, m.access&methodModifiers, strings.ReplaceAll(m.descriptor, "/", "."))
			}
		}
	}
	digest := sha1.Sum(b)
	return binary.LittleEndian.Uint64(digest[:])
}

func sorted(members []member) []member {
	return slices.SortedFunc(slices.Values(members), func(a, b member) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.descriptor, b.descriptor))
	})
}
