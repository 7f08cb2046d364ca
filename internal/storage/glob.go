package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxAlternatives limits what the braces of one pattern expand to.
const maxAlternatives = 1024

// Glob returns what matches a Hadoop glob, sorted. No match is not an error.
func (f *FS) Glob(ctx context.Context, pattern Path) ([]Info, error) {
	pattern = f.Qualify(pattern)
	if !doublestar.ValidatePattern(pattern.Path) {
		return nil, fmt.Errorf("%s is not a valid file pattern", pattern)
	}
	var matches []Info
	// Braces go first, since an alternative may hold slashes.
	for pending, seen := []string{pattern.Path}, 0; len(pending) > 0; pending = pending[1:] {
		if alternatives := firstBraces(pending[0]); alternatives != nil {
			if seen += len(alternatives); seen > maxAlternatives {
				return nil, fmt.Errorf("%s has more than the limit of %d alternatives", pattern, maxAlternatives)
			}
			pending = append(pending, alternatives...)
			continue
		}
		found, err := f.match(ctx, pattern.root(), strings.FieldsFunc(pending[0], func(r rune) bool { return r == '/' }))
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	slices.SortFunc(matches, byPath)
	return slices.CompactFunc(matches, func(a, b Info) bool { return a.Path == b.Path }), nil
}

// firstBraces returns a pattern for each alternative in the first braces, or nil.
func firstBraces(pattern string) []string {
	var cuts []int
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			var patterns []string
			for n, end := range append(cuts[1:], i) {
				// One more than the limit is enough to be refused.
				if n <= maxAlternatives {
					patterns = append(patterns, pattern[:cuts[0]]+pattern[cuts[n]+1:end]+pattern[i+1:])
				}
			}
			return patterns
		}
	}
	return nil
}

// match walks down from a folder, and lists only where a name has a wildcard.
func (f *FS) match(ctx context.Context, dir Path, names []string) ([]Info, error) {
	for ; len(names) > 0 && !strings.ContainsAny(names[0], `*?[\`); names = names[1:] {
		dir = dir.Join(names[0])
	}
	if len(names) == 0 {
		info, err := f.Stat(ctx, dir)
		if err != nil {
			return nil, unlessMissing(err)
		}
		return []Info{info}, nil
	}
	entries, err := f.List(ctx, dir)
	if err != nil {
		return nil, unlessMissing(err)
	}
	var matches []Info
	for _, entry := range entries {
		switch {
		case !doublestar.MatchUnvalidated(names[0], entry.Path.Name()):
		case len(names) == 1:
			matches = append(matches, entry)
		case entry.Mode.IsDir():
			below, err := f.match(ctx, entry.Path, names[1:])
			if err != nil {
				return nil, err
			}
			matches = append(matches, below...)
		}
	}
	return matches, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
