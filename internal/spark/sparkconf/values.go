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
	bytes, ok := scaled(text, map[string]int64{
		"": unit, "b": Byte, "k": KiB, "kb": KiB, "m": MiB, "mb": MiB,
		"g": GiB, "gb": GiB, "t": TiB, "tb": TiB, "p": PiB, "pb": PiB,
		"ki": KiB, "kib": KiB, "mi": MiB, "mib": MiB, "gi": GiB, "gib": GiB, "ti": TiB, "tib": TiB, "pi": PiB, "pib": PiB,
	})
	if !ok {
		return 0, fmt.Errorf("should be a whole number and a unit, such as 512m or 2g, but was %s", text)
	}
	return bytes / unit, nil
}

// ParseDuration reads a time such as 100ms or 5min. A number without a suffix
// counts in unit.
func ParseDuration(text string, unit time.Duration) (time.Duration, error) {
	digits, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	d, ok := scaled(digits, map[string]time.Duration{
		"": unit, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second,
		"m": time.Minute, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	})
	if !ok {
		return 0, fmt.Errorf("should be a whole number and a unit, such as 100ms, 30s or 5min, but was %s", text)
	}
	if negative {
		d = -d
	}
	return d, nil
}

func scaled[T ~int64](text string, suffixes map[string]T) (T, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	suffix := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	factor, known := suffixes[suffix]
	if err != nil || !known || n > math.MaxInt64/int64(factor) {
		return 0, false
	}
	return T(n) * factor, true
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
