package maven

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// parts is a set of the things that can be asked of a module. Ivy goes
// through them in the order of these bits, and the order of the jars shows it.
type parts uint8

const (
	ownJar       parts = 1 << iota
	whole              // runtimeNeeds and ownJar
	runtimeNeeds       // which include compileNeeds
	compileNeeds
)

func (p parts) list() []parts {
	var list []parts
	for part := ownJar; part <= compileNeeds; part <<= 1 {
		if p&part != 0 {
			list = append(list, part)
		}
	}
	return list
}

// includes returns the parts that come with a single part, in order.
func (p parts) includes() []parts {
	switch p {
	case whole:
		return []parts{runtimeNeeds, ownJar}
	case runtimeNeeds:
		return []parts{compileNeeds}
	}
	return nil
}

// scopes is the set of ways in which a POM declares one dependency.
type scopes uint8

const (
	compileScope scopes = 1 << iota
	runtimeScope
	providedScope
	testScope
	systemScope
	optionalScope
	// standIn is for a module that is wanted just as its dependent is: the
	// target of a relocation, or a package on the command line.
	standIn
)

func parseScope(name string) scopes {
	return 1 << max(0, slices.Index([]string{"compile", "runtime", "provided", "test", "system"}, name))
}

// An artifact is one of a module's files.
type artifact struct {
	classifier string
	isJar      bool
}

// A dependency is everything that a POM says about one version of a module.
type dependency struct {
	id
	scopes     scopes
	exclusions []module
	// artifacts, if there are any for a scope, replace the module's own jar.
	artifacts map[scopes][]artifact
	// forced makes it win over any other version beneath its dependent.
	forced     bool
	transitive bool
	source     *element
}

// asks returns what is needed of the dependency for one part of its dependent.
func (d *dependency) asks(part parts) parts {
	switch {
	case d.scopes&standIn != 0:
		return part
	case part == compileNeeds && d.scopes&compileScope != 0:
		return ownJar | compileNeeds
	case part == runtimeNeeds && d.scopes&runtimeScope != 0:
		return ownJar | runtimeNeeds | compileNeeds
	case part == runtimeNeeds && d.scopes&compileScope != 0:
		return runtimeNeeds
	}
	return 0
}

// artifactsFor returns the files that one part of the dependent names.
func (d *dependency) artifactsFor(part parts) []artifact {
	switch part {
	case compileNeeds:
		return d.artifacts[compileScope]
	case runtimeNeeds:
		return d.artifacts[runtimeScope]
	}
	return nil
}

// declare adds a dependency element, or merges it with an earlier one of the
// same version.
func (b *builder) declare(e *element) {
	i := b.values.id(e)
	if i.module == b.id.module {
		return
	}
	managed := b.management.entries[i.module]
	i.version = cmp.Or(i.version, managed.version)
	scope := parseScope(cmp.Or(b.values.read(e.find("scope")), managed.scope))
	if strings.EqualFold(e.text("optional"), "true") {
		scope = optionalScope
	}
	exclusions := readExclusions(e)
	if len(exclusions) == 0 {
		exclusions = managed.exclusions
	}
	everything := module{"*", "*"}
	d := b.declared[i]
	if d == nil {
		d = &dependency{id: i, artifacts: map[scopes][]artifact{}, forced: true, transitive: !slices.Contains(exclusions, everything), source: e}
		b.declared[i] = d
		b.dependencies = append(b.dependencies, d)
	}
	d.addArtifact(scope, b.values.read(e.find("type")), b.values.read(e.find("classifier")))
	if d.scopes |= scope; d.scopes&(compileScope|runtimeScope) != 0 {
		d.exclusions = append(d.exclusions, slices.DeleteFunc(slices.Clone(exclusions), func(m module) bool { return m == everything })...)
	}
}

// addArtifact is called before scope is added to d.scopes.
func (d *dependency) addArtifact(scope scopes, kind, classifier string) {
	plain, repeated := artifact{isJar: true}, d.scopes != 0
	if classifier == "" && (kind == "" || kind == "jar") {
		if repeated {
			d.artifacts[scope] = append(d.artifacts[scope], plain)
		}
		return
	}
	if repeated && len(d.artifacts) == 0 {
		// The jar that the earlier element implied now has to be named.
		earlier := scope
		if d.scopes != compileScope && bits.OnesCount8(uint8(d.scopes)) == 1 {
			earlier = d.scopes
		}
		d.artifacts[earlier] = []artifact{plain}
	}
	if kind == "test-jar" {
		kind, classifier = "jar", cmp.Or(classifier, "tests")
	}
	d.artifacts[scope] = append(d.artifacts[scope], artifact{classifier, jarOfPackaging(cmp.Or(kind, "jar")) == surely})
}

// adopt takes over another POM's dependency as that POM understood it.
func (b *builder) adopt(d *dependency) {
	if d.module != b.id.module {
		adopted := *d
		adopted.forced, adopted.source = false, nil
		b.dependencies = append(b.dependencies, &adopted)
	}
}
