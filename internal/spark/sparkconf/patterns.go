package sparkconf

import (
	"maps"
	"slices"
	"strings"
)

// Patterns is a list of names, separated by white space. One that ends in *
// stands for every name that starts as it does.
type Patterns string

// Match reports whether the list has name.
func (p Patterns) Match(name string) bool {
	for pattern := range strings.FieldsSeq(string(p)) {
		if prefix, open := strings.CutSuffix(pattern, "*"); name == pattern || open && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// Unlisted returns, sorted, the keys that start with prefix and whose rest the
// list does not have.
func (p Patterns) Unlisted(prefix string, settings map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(settings)), func(key string) bool {
		rest, ok := strings.CutPrefix(key, prefix)
		return !ok || p.Match(rest)
	})
}
