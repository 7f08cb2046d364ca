package sparkconf

import (
	"fmt"
	"strings"
)

// Limits on ${} references. Without them, a few keys that each name the next
// twice would expand without end.
const (
	// maxExpansion is the number of bytes that references may bring into all the
	// values that one Reader returns. Real ones bring in a path or a token.
	maxExpansion = 16 << 20
	// maxDepth is the length of a chain of references.
	maxDepth = 1000
)

// An expansion is one value whose references are being replaced.
type expansion struct {
	conf, vars map[string]string
	out        strings.Builder
	// open has the references whose own text is being expanded.
	open map[string]bool
	// budget is how many more bytes may be brought in. Text counts before its own
	// references are replaced, so that it bounds the work as well as the result.
	budget int
}

// expand replaces the references in the value of key.
func (r *Reader) expand(key, value string) string {
	if !strings.Contains(value, "${") {
		return value
	}
	if r.expanded == nil {
		r.expanded = map[string]int{}
	}
	// Reading a key again does not count again.
	budget := maxExpansion - r.totalExpanded + r.expanded[key]
	e := expansion{conf: r.conf, vars: r.vars, open: map[string]bool{}, budget: budget}
	err := e.write(value)
	used := budget - max(e.budget, 0)
	r.totalExpanded += used - r.expanded[key]
	r.expanded[key] = used
	if err != nil {
		r.fail(key, err)
		return ""
	}
	return e.out.String()
}

func (e *expansion) write(text string) error {
	for {
		start := strings.Index(text, "${")
		// A reference holds no white space.
		length := strings.IndexAny(text[max(start, 0):], "} \t\n\v\f\r")
		if start < 0 || length < 0 {
			e.out.WriteString(text)
			return nil
		}
		end := start + length + 1
		e.out.WriteString(text[:start])
		if err := e.writeReference(text[start:end]); err != nil {
			return err
		}
		text = text[end:]
	}
}

// writeReference leaves a reference to something that is not set as it was written.
func (e *expansion) writeReference(written string) error {
	name, closed := strings.CutSuffix(written[len("${"):], "}")
	value, set := e.conf[name]
	if variable, ok := strings.CutPrefix(name, "env:"); ok {
		value, set = e.vars[variable]
	}
	if !closed || !set {
		e.out.WriteString(written)
		return nil
	}
	switch e.budget -= len(value); {
	case e.open[name]:
		return fmt.Errorf("circular reference: %s", name)
	case e.budget < 0:
		return fmt.Errorf("${} references expand to more than the limit of %d MiB", maxExpansion>>20)
	case len(e.open) == maxDepth:
		return fmt.Errorf("${} references are nested more than %d deep", maxDepth)
	}
	e.open[name] = true
	defer delete(e.open, name)
	return e.write(value)
}
