// Package javahash reproduces the order of a java.util.HashMap, which shows in
// the commands that stock builds.
package javahash

import (
	"cmp"
	"slices"
	"unicode/utf16"
)

// Order returns distinct keys, given in the order of insertion, in the order
// that the map iterates over them.
func Order(keys []string) []string {
	size := uint32(16)
	for len(keys) > int(size/4*3) {
		size *= 2
	}
	buckets := make(map[string]uint32, len(keys))
	for _, key := range keys {
		var hash uint32
		for _, unit := range utf16.Encode([]rune(key)) {
			hash = 31*hash + uint32(unit)
		}
		buckets[key] = (hash ^ hash>>16) & (size - 1)
	}
	ordered := slices.Clone(keys)
	slices.SortStableFunc(ordered, func(a, b string) int { return cmp.Compare(buckets[a], buckets[b]) })
	return ordered
}
