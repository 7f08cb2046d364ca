package sparkconf

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Units of size.
const (
	Byte int64 = 1 << (10 * iota)
	KiB
	MiB
	GiB
	TiB
	PiB
)

// ParseBool accepts true and false, in any case.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	}
	return false, fmt.Errorf("should be true or false, but was %s", text)
}

// ParseSize reads a size such as 512m or 2GB and returns it in unit, rounded
// down. A number without a suffix counts in unit.
func ParseSize(text string, unit int64) (int64, error) {
	n, factor, ok := cutUnit(text, map[string]int64{
		"": unit, "b": Byte, "k": KiB, "kb": KiB, "m": MiB, "mb": MiB,
		"g": GiB, "gb": GiB, "t": TiB, "tb": TiB, "p": PiB, "pb": PiB,
		"ki": KiB, "kib": KiB, "mi": MiB, "mib": MiB, "gi": GiB, "gib": GiB, "ti": TiB, "tib": TiB, "pi": PiB, "pib": PiB,
	})
	if !ok || n > math.MaxInt64/factor {
		return 0, fmt.Errorf("should be a whole number and a unit, such as 512m or 2g, but was %s", text)
	}
	return n * factor / unit, nil
}

// longest stands in for any longer time. Spark's can exceed a time.Duration, and
// people write such a one to mean "never".
const longest = 100 * 365 * 24 * time.Hour

// ParseDuration reads a time such as 100ms or 5min. A number without a suffix
// counts in unit.
func ParseDuration(text string, unit time.Duration) (time.Duration, error) {
	digits, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	n, factor, ok := cutUnit(digits, map[string]time.Duration{
		"": unit, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second,
		"m": time.Minute, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	})
	if !ok {
		return 0, fmt.Errorf("should be a whole number and a unit, such as 100ms, 30s or 5min, but was %s", text)
	}
	d := min(n, longest/factor) * factor
	if negative {
		d = -d
	}
	return d, nil
}

// cutUnit returns the whole number that text starts with, and the factor of its suffix.
func cutUnit[T ~int64](text string, factors map[string]T) (n, factor T, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	suffix := strings.TrimLeft(text, "0123456789")
	number, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	factor, known := factors[suffix]
	return T(number), factor, err == nil && known
}

// SplitList splits at commas, trims each item and drops the empty ones.
func SplitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Trim is Java's String.trim, which removes spaces and control characters.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}
