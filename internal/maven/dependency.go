package maven

import (
	"cmp"
	"slices"
)

// A dependency is everything that a POM says about one version of a module.
type dependency struct {
	id
	// With neither scope it is optional, provided, test or system, and not followed.
	compile, runtime bool
	exclusions       []module
	// transitive is false if it excludes *:*.
	transitive bool
	// artifacts, if there are any, are wanted in place of the module's own jar.
	artifacts []artifact
	// pins is true if it wins over other versions beneath its dependent.
	pins bool
	// merged is true if the POM declares this version more than once.
	merged bool
	// relocation is true if it is the dependent under a new name.
	relocation bool
	// source, if not nil, is read again by the POM's first child.
	source *declaration
}

func (d *dependency) isNeeded() bool { return d.compile || d.runtime }

// An artifact is one of a module's files.
type artifact struct {
	classifier string
	isJar      bool
}

var mainJar = artifact{isJar: true}

// A use is one declaration, with properties and management applied.
type use struct {
	compile, runtime bool
	exclusions       []module
	artifact         artifact
	// plain is true if it has no classifier, and no type but jar.
	plain bool
}

// A dependencyList collects a POM's dependencies. Declarations of one version of
// a module make one dependency, at the place of the first.
type dependencyList struct {
	self   module
	values *properties
	list   []*dependency
	uses   map[id][]use
}

func (l *dependencyList) declare(d *declaration, m *management) {
	i := l.values.id(d.id)
	if i.module == l.self {
		return
	}
	defaults := m.defaults(i.module)
	i.version = cmp.Or(i.version, defaults.version)
	u := use{exclusions: d.exclusions}
	if len(u.exclusions) == 0 {
		u.exclusions = defaults.exclusions
	}
	if scope := cmp.Or(l.values.read(d.scope), defaults.scope); !d.optional {
		// A scope that is unknown counts as compile.
		u.runtime = scope == "runtime"
		u.compile = !slices.Contains([]string{"runtime", "provided", "test", "system"}, scope)
	}
	kind, classifier := cmp.Or(l.values.read(d.kind), "jar"), l.values.read(d.classifier)
	u.plain = kind == "jar" && classifier == ""
	if u.artifact = (artifact{classifier, jarOfPackaging(kind) == surely}); kind == "test-jar" {
		u.artifact = artifact{cmp.Or(classifier, "tests"), true}
	}

	if l.uses == nil {
		l.uses = map[id][]use{}
	}
	if l.uses[i] == nil {
		l.list = append(l.list, &dependency{id: i, pins: true, source: d})
	}
	l.uses[i] = append(l.uses[i], u)
}

// inherit adds a parent's dependencies. The first child declares them as its own.
// The others take them as the parent understood them, and those pin nothing.
func (l *dependencyList) inherit(parent reading, m *management) {
	for _, d := range parent.dependencies {
		if parent.first && d.source != nil {
			l.declare(d.source, m)
		} else if d.module != l.self {
			inherited := *d
			inherited.pins, inherited.source = false, nil
			l.list = append(l.list, &inherited)
		}
	}
}

func (l *dependencyList) finish() []*dependency {
	for _, d := range l.list {
		if d.source != nil {
			d.combine(l.uses[d.id])
		}
	}
	return l.list
}

// combine sums up the declarations of a dependency. Only the first can exclude
// *:*, and other exclusions count from the first one that is needed.
func (d *dependency) combine(uses []use) {
	d.transitive, d.merged = !slices.Contains(uses[0].exclusions, everything), len(uses) > 1
	for i, u := range uses {
		d.compile, d.runtime = d.compile || u.compile, d.runtime || u.runtime
		for _, excluded := range u.exclusions {
			if d.isNeeded() && excluded != everything {
				d.exclusions = append(d.exclusions, excluded)
			}
		}
		if (u.compile || u.runtime) && (i > 0 || namesFirstArtifact(uses)) {
			d.artifacts = append(d.artifacts, u.artifact)
		}
	}
}

// namesFirstArtifact reports whether the first declaration asks for its file by
// name. A plain one takes whatever jar the module has, unless the next asks for
// another file: then both are named, except for a compile jar with its test jar.
func namesFirstArtifact(uses []use) bool {
	if !uses[0].plain {
		return true
	}
	return len(uses) > 1 && !uses[1].plain && (uses[1].compile || uses[1].runtime || !uses[0].compile)
}
