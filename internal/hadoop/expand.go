package hadoop

import (
	"strings"

	"github.com/firesteel-spark/firesteel/env"
)

// maxSubstitutions is Hadoop's limit for one value.
const maxSubstitutions = 20

// expand replaces ${variables} from the left, and stops at the first unknown
// one. A value that refers to itself, or goes past the limit, stays as written.
func (c *Conf) expand(written string) string {
	text := written
	for range maxSubstitutions {
		start, end := firstVariable(text)
		if start < 0 {
			return text
		}
		value, ok := c.variable(text[start+2 : end-1])
		if !ok {
			return text
		}
		if strings.Contains(value, text[start:end]) {
			break
		}
		text = text[:start] + value + text[end:]
	}
	return written
}

// firstVariable finds a ${name} whose name has no space or $, so of nested
// variables the innermost.
func firstVariable(text string) (start, end int) {
	for from := 0; ; from = end {
		if start = strings.Index(text[from:], "${"); start < 0 {
			return -1, -1
		}
		start += from
		length := strings.IndexAny(text[start+2:], "} $")
		if length < 0 {
			return -1, -1
		}
		if end = start + 2 + length; length > 0 && text[end] == '}' {
			return start, end + 1
		}
	}
}

func (c *Conf) variable(name string) (value string, ok bool) {
	if spec, isEnv := strings.CutPrefix(name, "env."); isEnv && spec != "" {
		value, ok = environmentVariable(c.vars, spec)
	} else {
		value, ok = c.system[name]
	}
	if ok {
		return value, true
	}
	p, ok := c.properties[currentName(name)]
	return p.value, ok
}

// environmentVariable reads NAME, NAME-default or NAME:-default as a shell does.
func environmentVariable(vars env.Vars, spec string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(spec, "-")
	if !hasFallback {
		value, ok := vars[name]
		return value, ok
	}
	name, evenIfEmpty := strings.CutSuffix(name, ":")
	if value, ok := vars[name]; ok && (value != "" || !evenIfEmpty) {
		return value, true
	}
	return fallback, true
}

// SystemProperty returns a property of stock's JVM, such as user.home.
func (c *Conf) SystemProperty(name string) string { return c.system[name] }
