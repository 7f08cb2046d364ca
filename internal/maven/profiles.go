package maven

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// activeSections returns the project and its active profiles. It defines their
// properties on the way, since those can activate later profiles.
func (p *properties) activeSections(all []section) []section {
	var active []section
	for i, s := range all {
		if i > 0 && !p.activates(s.activation) {
			continue
		}
		if active = append(active, s); len(s.properties) > 0 {
			p.declared = append(p.declared, s.properties)
		}
	}
	return active
}

// activates reports whether a profile applies. The rules are Ivy's: any one
// condition is enough, and activeByDefault holds even when another profile is active.
func (p *properties) activates(activation *element) bool {
	return strings.EqualFold(activation.text("activeByDefault"), "true") ||
		p.propertyHolds(activation.find("property")) || p.osHolds(activation.find("os")) ||
		p.jdkHolds(activation.find("jdk")) || p.fileHolds(activation.find("file"))
}

func (p *properties) propertyHolds(condition *element) bool {
	name, negated := strings.CutPrefix(condition.text("name"), "!")
	if name == "" {
		return false
	}
	value, ok := p.lookup(name)
	wanted := condition.text("value")
	return (ok && (wanted == "" || wanted == value)) != negated
}

// osHolds compares with Java's names, case and all, so that the family "unix"
// matches nothing.
func (p *properties) osHolds(condition *element) bool {
	held := false
	for _, test := range [][2]string{{"name", "os.name"}, {"family", "os.name"}, {"arch", "os.arch"}, {"version", "os.version"}} {
		if condition.find(test[0]) == nil {
			continue
		}
		actual, _ := p.lookup(test[1])
		wanted := sparkconf.Trim(condition.text(test[0]))
		if held = actual == wanted || test[0] == "family" && strings.Contains(actual, wanted); !held {
			break
		}
	}
	return held
}

func (p *properties) fileHolds(condition *element) bool {
	held := false
	for _, test := range []string{"missing", "exists"} {
		if condition.find(test) == nil {
			continue
		}
		_, exists := p.lookup(fileFact + sparkconf.Trim(condition.text(test)))
		if held = exists == (test == "exists"); !held {
			break
		}
	}
	return held
}

// jdkHolds reads a release, a range, or a list of ranges.
func (p *properties) jdkHolds(condition *element) bool {
	if condition == nil {
		return false
	}
	java, _ := p.lookup("java.specification.version")
	ranges, negated := strings.CutPrefix(sparkconf.Trim(condition.text()), "!")
	bounds := split(ranges, ",")
	if len(bounds) == 1 {
		if strings.Trim(bounds[0], "[]() ") == "" {
			return negated
		}
		bounds = append(bounds, bounds[0])
	}
	for i := 0; i+1 < len(bounds); i += 2 {
		low, high := sparkconf.Trim(bounds[i]), sparkconf.Trim(bounds[i+1])
		if beyond(java, low, 1, !strings.HasPrefix(low, "(")) && beyond(java, high, -1, !strings.HasSuffix(high, ")")) {
			return !negated
		}
	}
	return negated
}

// beyond reports whether a Java release lies on one side of a bound, above it
// if side is 1. A bound that is not made of numbers admits nothing.
func beyond(java, bound string, side int, inclusive bool) bool {
	if bound = strings.Trim(bound, "[]()"); bound == "" {
		return true
	}
	var numbers []int
	for part := range strings.SplitSeq(bound, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return false
		}
		numbers = append(numbers, n)
	}
	actual := make([]int, len(numbers))
	actual[0], _ = strconv.Atoi(java)
	order := slices.Compare(actual, numbers)
	return order == side || order == 0 && inclusive
}
