package maven

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// maxExpansion bounds the bytes and references that one value may expand through.
const maxExpansion = 1 << 14

// properties are the names that one POM can refer to. The JVM's come first, and
// then the fields below in their order. The first error sticks.
type properties struct {
	system *system
	// facts gets a key for each name that is looked up.
	facts *sync.Map
	err   error

	parent map[string]string
	// declared are the POM's own, its active profiles', and then the inherited ones.
	declared []map[string]string
	project  map[string]string
}

func (p *properties) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *properties) defineParent(i id) {
	p.parent = map[string]string{
		"parent.groupId": i.group, "project.parent.groupId": i.group,
		"parent.version": i.version, "project.parent.version": i.version,
	}
}

// inherit adds a parent's definitions, and returns those that a child inherits.
func (p *properties) inherit(definitions []map[string]string) []map[string]string {
	p.declared = append(p.declared, definitions...)
	return p.declared
}

func (p *properties) defineProject(i id) {
	p.project = map[string]string{}
	for _, prefix := range []string{"project.", "pom.", ""} {
		p.project[prefix+"groupId"], p.project[prefix+"artifactId"], p.project[prefix+"version"] = i.group, i.artifact, i.version
	}
}

func (p *properties) lookup(name string) (string, bool) {
	p.facts.LoadOrStore(name, true)
	if value, ok := p.system.fact(name); ok {
		return value, true
	}
	if onlyJavaKnows(name) {
		p.fail(diag.Refuse("a POM depends on the JVM's %s", name))
	}
	if value, ok := p.parent[name]; ok {
		return value, true
	}
	for _, definitions := range p.declared {
		if value, ok := definitions[name]; ok {
			return value, true
		}
	}
	value, ok := p.project[name]
	return value, ok
}

// read returns a text expanded and trimmed.
func (p *properties) read(text string) string {
	if strings.Contains(text, "${") {
		budget := maxExpansion
		var err error
		text, err = expand(text, p.lookup, nil, &budget)
		p.fail(err)
	}
	return sparkconf.Trim(text)
}

func (p *properties) id(written id) id {
	return newID(p.read(written.group), p.read(written.artifact), p.read(written.version))
}

// expand replaces each ${name}, and leaves one that lookup does not know as it is.
// Within holds the names that are being expanded.
func expand(text string, lookup func(string) (string, bool), within []string, budget *int) (string, error) {
	if *budget -= len(text) + 1; *budget < 0 {
		return "", fmt.Errorf("a value expands to more than %d bytes", maxExpansion)
	}
	var result strings.Builder
	for {
		before, reference, _ := strings.Cut(text, "${")
		name, after, closed := strings.Cut(reference, "}")
		if !closed {
			return result.String() + text, nil
		}
		value, ok := lookup(name)
		var err error
		switch {
		case !ok:
			value = "${" + name + "}"
		case slices.Contains(within, name):
			err = fmt.Errorf("the property %s refers to itself", name)
		default:
			value, err = expand(value, lookup, append(within, name), budget)
		}
		if err != nil {
			return "", err
		}
		result.WriteString(before + value)
		text = after
	}
}
