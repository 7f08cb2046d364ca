package hadoop

import (
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/java"
)

const (
	// maxSubstitutions is Hadoop's limit for one value.
	maxSubstitutions = 20
	// maxExpansion limits the bytes that are copied to expand all values once.
	maxExpansion = 64 << 20
)

// expand replaces ${variables} from the left, and stops at the first unknown
// one. A value that refers to itself, or goes past a limit, stays as written.
// It also returns the number of bytes that it copied.
func (c *Conf) expand(written string) (text string, copied int) {
	text = written
	for range maxSubstitutions {
		start, end := firstVariable(text)
		if start < 0 {
			return text, copied
		}
		value, ok := c.variable(text[start+2 : end-1])
		if !ok {
			return text, copied
		}
		if copied += len(text) + len(value); copied > maxExpansion || strings.Contains(value, text[start:end]) {
			break
		}
		text = text[:start] + value + text[end:]
	}
	return written, copied
}

// checkExpansion keeps a small file from growing into gigabytes. Stock only
// expands the values that it uses, so it may cope.
func (c *Conf) checkExpansion() error {
	total := 0
	for key, p := range c.properties {
		_, copied := c.expand(p.value)
		if total += copied; total > maxExpansion {
			return diag.Refuse("${variables} such as those in %s (%s) expand past the limit of %d MiB", key, p.source, maxExpansion>>20)
		}
	}
	return nil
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

// System returns all the properties of stock's JVM.
func (c *Conf) System() java.Properties { return c.system }
