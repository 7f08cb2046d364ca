package maven

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// compareVersions orders versions by the rules of Ivy's latest-revision strategy,
// which are not Maven's: 1.0-sp1 is older than 1.0, and 1.0.0 is newer.
func compareVersions(a, b string) int {
	as, bs := versionParts(a), versionParts(b)
	for i := range min(len(as), len(bs)) {
		if as[i] != bs[i] {
			return compareParts(as[i], bs[i])
		}
	}
	// A further number makes a version newer, and a further word older.
	switch {
	case len(as) > len(bs) && isNumber(as[len(bs)]), len(as) < len(bs) && !isNumber(bs[len(as)]):
		return 1
	case len(as) != len(bs):
		return -1
	}
	return 0
}

func compareParts(a, b string) int {
	switch {
	case isNumber(a) && isNumber(b):
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	case isNumber(a):
		return 1
	case isNumber(b):
		return -1
	case rank(a) != 0 || rank(b) != 0:
		return cmp.Compare(rank(a), rank(b))
	}
	return cmp.Compare(a, b)
}

func rank(word string) int {
	switch strings.ToLower(word) {
	case "dev":
		return -1
	case "rc":
		return 1
	case "final":
		return 2
	}
	return 0
}

// versionParts splits at punctuation and between letters and digits.
func versionParts(version string) []string {
	var text []byte
	for i, c := range []byte(version) {
		if strings.IndexByte("_-+", c) >= 0 {
			c = '.'
		}
		if i > 0 && (isDigit(c) && isLetter(version[i-1]) || isLetter(c) && isDigit(version[i-1])) {
			text = append(text, '.')
		}
		text = append(text, c)
	}
	return split(string(text), ".")
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isNumber(part string) bool {
	return part != "" && strings.Trim(part, "0123456789") == ""
}

var (
	rangePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([\[\](])\s*([^\s,\[\]()]*)\s*,\s*([^\s,\[\]()]*)\s*([\[\])])$`)
	})
	timestampPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-\d{8}\.\d{6}-\d+$`) })
)

// An interval is a version range. An empty bound is no bound.
type interval struct {
	low, high         string
	withLow, withHigh bool
}

func parseInterval(version string) (interval, bool) {
	if !strings.Contains(version, ",") {
		return interval{}, false
	}
	m := rangePattern().FindStringSubmatch(version)
	if m == nil {
		return interval{}, false
	}
	r := interval{m[2], m[3], m[1] == "[", m[4] == "]"}
	return r, (r.low != "" || m[1] == "(") && (r.high != "" || m[4] == ")") && r.low+r.high != ""
}

// floats reports whether a version stands for the newest one that fits.
func floats(version string) bool {
	_, isRange := parseInterval(version)
	return isRange || strings.HasSuffix(version, "+") || strings.HasPrefix(version, "latest.")
}

// fits reports whether a concrete version is one that wanted stands for.
func fits(wanted, version string) bool {
	if r, ok := parseInterval(wanted); ok {
		// Only the same spelling counts as the bound itself: 1-0 lies above 1.0.
		above := r.low == "" || version == r.low && r.withLow || version != r.low && compareVersions(version, r.low) >= 0
		below := r.high == "" || version == r.high && r.withHigh || compareVersions(version, r.high) < 0
		return above && below
	}
	if prefix, ok := strings.CutSuffix(wanted, "+"); ok {
		return strings.HasPrefix(version, prefix)
	}
	switch wanted {
	case "latest.release", "latest.milestone":
		return !strings.HasSuffix(version, "SNAPSHOT")
	case "latest.integration":
		return true
	}
	return wanted == version
}

func isSnapshot(version string) bool {
	return strings.HasSuffix(version, "-SNAPSHOT") || strings.Count(version, "-") > 1 && timestampPattern().MatchString(version)
}
