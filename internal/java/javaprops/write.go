package javaprops

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Format writes settings in key order, escaped as java.util.Properties escapes
// them for a Writer. The library's writer loses a value's leading spaces.
func Format(settings map[string]string) []byte {
	special := strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\f", `\f`,
		"=", `\=`, ":", `\:`, "#", `\#`, "!", `\!`, "\x00", `\u0000`)
	var b bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		b.WriteString(strings.ReplaceAll(special.Replace(key), " ", `\ `))
		b.WriteByte('=')
		if strings.HasPrefix(settings[key], " ") {
			b.WriteByte('\\')
		}
		b.WriteString(special.Replace(settings[key]))
		b.WriteByte('\n')
	}
	return b.Bytes()
}
