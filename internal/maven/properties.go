package maven

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// maxExpansion bounds the bytes and references that one value may expand through.
const maxExpansion = 1 << 14

// properties are the names that one POM can refer to. The JVM's come first,
// and then the first definition wins. The first error sticks.
type properties struct {
	loader  *loader
	defined map[string]string
	err     error
}

func (p *properties) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *properties) define(value string, names ...string) {
	for _, name := range names {
		if _, ok := p.defined[name]; !ok {
			p.defined[name] = value
		}
	}
}

func (p *properties) lookup(name string) (string, bool) {
	p.loader.facts[name] = true
	if value, ok := p.loader.system.fact(name); ok {
		return value, true
	}
	if onlyJavaKnows(name) {
		p.fail(unsupported("a POM depends on the JVM's %s", name))
	}
	value, ok := p.defined[name]
	return value, ok
}

// read returns the expanded, trimmed text of the first element that is there.
func (p *properties) read(elements ...*element) string {
	for _, e := range elements {
		if e != nil {
			budget := maxExpansion
			return sparkconf.Trim(p.expand(e.text(), nil, &budget))
		}
	}
	return ""
}

// id reads the coordinate that e's children spell.
func (p *properties) id(e *element) id {
	return newID(p.read(e.find("groupId")), p.read(e.find("artifactId")), p.read(e.find("version")))
}

// expand leaves a reference to an unknown name as it is.
func (p *properties) expand(text string, within []string, budget *int) string {
	if *budget -= len(text) + 1; *budget < 0 {
		p.fail(fmt.Errorf("a value expands to more than %d bytes", maxExpansion))
	}
	var result strings.Builder
	for p.err == nil {
		before, reference, _ := strings.Cut(text, "${")
		name, after, closed := strings.Cut(reference, "}")
		if !closed {
			break
		}
		value, ok := p.lookup(name)
		switch {
		case !ok:
			value = "${" + name + "}"
		case slices.Contains(within, name):
			p.fail(fmt.Errorf("the property %s refers to itself", name))
		default:
			value = p.expand(value, append(within, name), budget)
		}
		result.WriteString(before + value)
		text = after
	}
	return result.String() + text
}

// activates reports whether a profile applies. For Ivy any one condition is
// enough, and activeByDefault holds even when another profile is active.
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
