// Package hadoop is what Hadoop's client library knows before it sends
// anything: the configuration, and who the user is.
package hadoop

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// Conf is a Hadoop configuration. It is not changed after Load.
type Conf struct {
	properties map[string]property
	finals     map[string]bool
	// writes counts assignments, to keep their order.
	writes int
	vars   env.Vars
	// system stands for the JVM's system properties.
	system  map[string]string
	classes *classPath
}

type property struct {
	value, source string
	order         int
	// pinned is true if a program set the value, which no file then overrides.
	pinned bool
}

func (c *Conf) put(key, value, source string, pinned bool) {
	c.writes++
	c.properties[key] = property{value, source, c.writes, pinned}
}

// set is Configuration.set, which overrides even a final property.
func (c *Conf) set(key, value, source string) {
	key = sparkconf.Trim(key)
	for _, pair := range renamed {
		if _, kept := c.properties[pair.old]; key == pair.old || kept && key == pair.new {
			c.put(pair.old, value, source, true)
			key = pair.new
		}
	}
	c.put(key, value, source, true)
}

// merge adds the properties of a file, which cannot override final or pinned ones.
func (c *Conf) merge(items []item, source string) {
	for _, item := range items {
		key := currentName(item.name)
		if item.hasValue && !c.finals[key] && !c.properties[key].pinned {
			c.put(key, item.value, source, false)
		}
		if item.final {
			c.finals[key] = true
		}
	}
}

// Keys returns all keys, sorted.
func (c *Conf) Keys() []string { return slices.Sorted(maps.Keys(c.properties)) }

// Raw returns a value as it was written.
func (c *Conf) Raw(key string) string { return c.properties[currentName(key)].value }

// Changed reports whether a key is set by more than Hadoop's own defaults.
func (c *Conf) Changed(key string) bool {
	p, ok := c.properties[currentName(key)]
	return ok && !isDefaults(p.source)
}

// Lookup returns a value with its ${variables} expanded.
func (c *Conf) Lookup(key string) (string, bool) {
	p, ok := c.properties[currentName(key)]
	value, _ := c.expand(p.value)
	return value, ok
}

// Get returns the trimmed value, or fallback if the key is not set.
func (c *Conf) Get(key, fallback string) string {
	if value, ok := c.Lookup(key); ok {
		return sparkconf.Trim(value)
	}
	return fallback
}

// List splits a value at commas and line ends, and trims the parts.
func (c *Conf) List(key string) []string {
	return sparkconf.SplitList(strings.ReplaceAll(c.Get(key, ""), "\n", ","))
}

// Bool returns fallback for anything but true or false.
func (c *Conf) Bool(key string, fallback bool) bool {
	if value, err := sparkconf.ParseBool(c.Get(key, "")); err == nil {
		return value
	}
	return fallback
}

// Int reads a decimal or hexadecimal number.
func (c *Conf) Int(key string, fallback int64) (int64, error) {
	text, base := strings.ToLower(c.Get(key, strconv.FormatInt(fallback, 10))), 10
	if strings.HasPrefix(strings.TrimPrefix(text, "-"), "0x") {
		text, base = strings.Replace(text, "0x", "", 1), 16
	}
	number, err := strconv.ParseInt(text, base, 64)
	if err != nil {
		return 0, c.Invalid(key, "a whole number")
	}
	return number, nil
}

// Size reads a number of bytes, such as 128m.
func (c *Conf) Size(key string, fallback int64) (int64, error) {
	size, err := sparkconf.ParseSize(c.Get(key, strconv.FormatInt(fallback, 10)), 1)
	if err != nil {
		return 0, c.Invalid(key, "a size such as 128m")
	}
	return size, nil
}

// Duration reads a time such as 30s. A bare number counts in unit.
func (c *Conf) Duration(key string, fallback, unit time.Duration) (time.Duration, error) {
	text := strings.ToLower(c.Get(key, fmt.Sprint(fallback.Nanoseconds(), "ns")))
	digits := strings.TrimRight(text, "nusmhd")
	unit, known := map[string]time.Duration{
		"": unit, "ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}[text[len(digits):]]
	count, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !known {
		return 0, c.Invalid(key, "a time such as 30s")
	}
	most := int64(math.MaxInt64 / unit)
	return time.Duration(max(-most, min(count, most))) * unit, nil
}

// Invalid returns the error for a key whose value is not what is wanted.
func (c *Conf) Invalid(key, want string) error {
	return fmt.Errorf("%s is %q (%s), not %s", key, c.Get(key, ""), c.properties[currentName(key)].source, want)
}
