package python

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Version is a line of CPython, such as 3.11.
type Version string

// ParseVersion takes 3.11 or 3.11.7. Wheels do not differ between patch releases.
func ParseVersion(text string) (Version, error) {
	parts := strings.Split(strings.TrimSpace(text), ".")
	isNumber := func(part string) bool { _, err := strconv.ParseUint(part, 10, 8); return err == nil }
	if len(parts) < 2 || len(parts) > 3 || parts[0] != "3" || !isNumber(parts[1]) || !isNumber(parts[len(parts)-1]) {
		return "", fmt.Errorf("should be a version such as 3.11, but was %q", text)
	}
	return Version("3." + parts[1]), nil
}

// A Platform is what compiled extensions are built for.
type Platform struct {
	// System is Python's sys.platform, and Machine what uname -m prints.
	System  string `json:"system"`
	Machine string `json:"machine"`
	// Glibc is the minor number of its version, or 0 if there is none or it was not given.
	Glibc int  `json:"glibc"`
	Musl  bool `json:"musl"`
}

// The glibc of manylinux2014, and that of the oldest distributions still maintained.
const (
	oldestGlibc  = 17
	defaultGlibc = 28
)

// machines pairs the names in use with uname's.
var machines = [][2]string{{"x86_64", "x86_64"}, {"amd64", "x86_64"}, {"aarch64", "aarch64"}, {"arm64", "aarch64"}}

// ParsePlatform takes a wheel's tag, such as manylinux_2_28_x86_64, a platform of
// uv's, such as x86_64-manylinux_2_28, or an image's, such as linux/amd64.
func ParsePlatform(text string) (Platform, error) {
	p, rest := Platform{System: "linux"}, strings.NewReplacer("-", "_", "/", "_").Replace(strings.ToLower(strings.TrimSpace(text)))
	for _, names := range machines {
		if before, after, found := strings.Cut(rest, names[0]); found && p.Machine == "" {
			p.Machine, rest = names[1], strings.Trim(before+after, "_")
		}
	}
	p.Glibc = glibcOf(rest)
	p.Musl = slices.Contains([]string{"musllinux_1_1", "musllinux_1_2", "unknown_linux_musl"}, rest)
	plain := slices.Contains([]string{"", "linux", "unknown_linux_gnu"}, rest)
	if p.Machine == "" || !plain && !p.Musl && p.Glibc < oldestGlibc {
		return Platform{}, fmt.Errorf("should be a Linux on x86_64 or aarch64, such as linux/amd64 or manylinux_2_28_aarch64, but was %q", text)
	}
	return p, nil
}

// legacyTags are the names from before PEP 600.
var legacyTags = map[string]int{"manylinux1": 5, "manylinux2010": 12, "manylinux2014": 17}

// glibcOf reads a manylinux tag without its machine. It returns 0 for any other.
func glibcOf(tag string) int {
	if minor, ok := strings.CutPrefix(tag, "manylinux_2_"); ok {
		if n, err := strconv.ParseUint(minor, 10, 8); err == nil {
			return int(n)
		}
	}
	return legacyTags[tag]
}

func (p Platform) String() string {
	switch name := p.System + " " + p.Machine; {
	case p.Musl:
		return name + " with musl"
	case p.Glibc > 0:
		return fmt.Sprintf("%s with glibc 2.%d", name, p.Glibc)
	default:
		return name
	}
}

// wheelTags lists those that a Linux can load, best first.
func (p Platform) wheelTags() (tags []string) {
	if p.Musl {
		return []string{"musllinux_1_2_" + p.Machine, "musllinux_1_1_" + p.Machine}
	}
	for minor := p.Glibc; minor >= legacyTags["manylinux1"]; minor-- {
		tags = append(tags, fmt.Sprintf("manylinux_2_%d_%s", minor, p.Machine))
		for legacy, same := range legacyTags {
			if same == minor {
				tags = append(tags, legacy+"_"+p.Machine)
			}
		}
	}
	return tags
}

// uvName is the closest Linux that uv has a name for, and no newer one.
func (p Platform) uvName() string {
	switch minor := min(p.Glibc, 40); {
	case p.Musl:
		return p.Machine + "-unknown-linux-musl"
	case minor < defaultGlibc:
		return p.Machine + "-manylinux_2_17"
	case minor < 31:
		return p.Machine + "-manylinux_2_28"
	default:
		return fmt.Sprintf("%s-manylinux_2_%d", p.Machine, minor)
	}
}

// A target is the Python that will import the packages.
type target struct {
	version  Version
	platform Platform
}

func (t target) String() string { return fmt.Sprintf("Python %s on %s", t.version, t.platform) }

// with applies the user's choices. A platform that names no C library has this
// target's if the two are otherwise alike.
func (t target) with(version Version, p Platform) target {
	if p.Glibc == 0 && !p.Musl && p.System != "" {
		if p.Glibc = defaultGlibc; p.System == t.platform.System && p.Machine == t.platform.Machine && !t.platform.Musl {
			p = t.platform
		}
	}
	return target{cmp.Or(version, t.version), cmp.Or(p, t.platform)}
}
