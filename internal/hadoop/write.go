package hadoop

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (c *Conf) keysInOrder() []string {
	type entry struct {
		key   string
		order int
	}
	entries := make([]entry, 0, len(c.properties))
	for key, p := range c.properties {
		entries = append(entries, entry{key, p.order})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.key
	}
	return keys
}

// WriteXML writes every property, unexpanded, as Configuration.writeXml does.
func (c *Conf) WriteXML(w io.Writer) error {
	out := bufio.NewWriterSize(w, 32<<10) // It keeps the first error for Flush.
	element := func(start, text, end string) {
		_, _ = out.WriteString(start)
		_ = xml.EscapeText(out, []byte(text))
		_, _ = out.WriteString(end)
	}
	_, _ = out.WriteString(xml.Header + "<configuration>\n")
	for _, key := range c.keysInOrder() {
		p := c.properties[key]
		if !fitsXML(key) || !fitsXML(p.value) {
			return fmt.Errorf("the Hadoop property %q (%s) has a character that XML cannot hold", key, p.source)
		}
		element("<property><name>", key, "</name>")
		element("<value>", p.value, "</value>")
		element("<final>", strconv.FormatBool(c.finals[key]), "</final>")
		element("<source>", p.source, "</source></property>\n")
	}
	_, _ = out.WriteString("</configuration>\n")
	return out.Flush()
}

// fitsXML is false for text that xml.EscapeText would silently change.
func fitsXML(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// Writable encodes properties as Configuration.write does.
func Writable(properties map[string]string) []byte {
	out := appendVInt(nil, len(properties))
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		out = appendText(appendText(out, key), properties[key])
		out = append(out, 0, 0, 0, 0) // The number of sources.
	}
	return out
}
