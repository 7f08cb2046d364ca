package javaser

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendUTF appends a string of under 64 KiB as DataOutput.writeUTF does.
func AppendUTF(b []byte, s string) []byte {
	text := modifiedUTF8(s)
	return append(binary.BigEndian.AppendUint16(b, uint16(len(text))), text...)
}

// modifiedUTF8 is Java's variant, in which NUL takes two bytes and each half
// of a surrogate pair takes three.
func modifiedUTF8(s string) []byte {
	b := make([]byte, 0, len(s))
	var units [2]uint16
	for _, r := range s {
		for _, u := range utf16.AppendRune(units[:0], r) {
			switch {
			case u != 0 && u < 0x80:
				b = append(b, byte(u))
			case u < 0x800:
				b = append(b, 0xc0|byte(u>>6), 0x80|byte(u&0x3f))
			default:
				b = append(b, 0xe0|byte(u>>12), 0x80|byte(u>>6&0x3f), 0x80|byte(u&0x3f))
			}
		}
	}
	return b
}

func fromModifiedUTF8(b []byte) (text string, ok bool) {
	if !slices.ContainsFunc(b, func(c byte) bool { return c >= utf8.RuneSelf }) {
		return string(b), true
	}
	units := make([]uint16, 0, len(b))
	for len(b) > 0 {
		switch first := uint16(b[0]); {
		case first < 0x80:
			units, b = append(units, first), b[1:]
		case first>>5 == 0b110 && len(b) >= 2:
			units, b = append(units, first&0x1f<<6|uint16(b[1]&0x3f)), b[2:]
		case first>>4 == 0b1110 && len(b) >= 3:
			units, b = append(units, first<<12|uint16(b[1]&0x3f)<<6|uint16(b[2]&0x3f)), b[3:]
		default:
			return "", false
		}
	}
	return string(utf16.Decode(units)), true
}
