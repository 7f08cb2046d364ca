package maven

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// maxAncestry bounds a chain of parents, imports and relocations.
const maxAncestry = 100

// A model is what a POM means once its parents, imports, profiles and properties
// are applied. It does not change, and shares what it inherits with its parent.
type model struct {
	id           id
	dependencies []*dependency
	// needed holds the compile and runtime dependencies by module.
	needed map[module][]*dependency
	// management is the POM's own view, and cachedManagement what it passes on to
	// all but its first reader.
	management, cachedManagement *management
	// properties are the definitions that a child inherits, strongest first.
	properties []map[string]string
	// jar says whether the module has a jar of its own.
	jar presence
}

type presence int

const (
	never presence = iota
	perhaps
	surely
)

// jarOfPackaging lists the packagings for which stock fetches a jar.
func jarOfPackaging(packaging string) presence {
	switch packaging {
	case "jar", "ejb", "bundle", "maven-plugin", "eclipse-plugin", "jbi-component", "jbi-shared-library", "orbit", "hk2-jar":
		return surely
	case "pom":
		return perhaps
	}
	return never
}

// A loader turns POMs into models. It is safe for concurrent use, but then
// POMs that are each other's parents block until the context ends.
type loader struct {
	store  *store
	system *system
	models flights[id, *model]
	// facts has a key for each name that a POM has asked the system about.
	facts sync.Map
	// floating is true once a version range has been looked up.
	floating atomic.Bool
	// prefetch, if not nil, is told of imports before they are loaded in turn.
	prefetch func(id)
}

// A reading is a model as one reader gets it. Under stock only the first child or
// importer of a POM sees it as written. The others get it from Ivy's cache, with
// its properties already applied.
type reading struct {
	*model
	first bool
}

// load reads a version, or the newest in a range. Chain holds the POMs that
// inherit from it or import it.
func (l *loader) load(ctx context.Context, i id, chain ...id) (r reading, err error) {
	if floats(i.version) {
		l.floating.Store(true)
		if i, err = l.store.newest(ctx, i); err != nil {
			return r, err
		}
	}
	if slices.Contains(chain, i) {
		return r, fmt.Errorf("%s is its own parent or imports itself", i)
	}
	if len(chain) >= maxAncestry {
		return r, fmt.Errorf("parents and imports are nested more than %d deep", maxAncestry)
	}
	r.model, err = l.models.do(ctx, i, func() (*model, error) {
		r.first = true
		p, err := l.store.pom(ctx, i)
		if err != nil {
			return nil, err
		}
		values := &properties{system: l.system, facts: &l.facts}
		m, err := l.build(ctx, p, values, append(slices.Clip(chain), i))
		if err = cmp.Or(values.err, err); err != nil {
			return nil, fmt.Errorf("in the POM of %s: %w", i, err)
		}
		return m, nil
	})
	return r, err
}

// build makes the model of the last POM in chain.
func (l *loader) build(ctx context.Context, p *pom, values *properties, chain []id) (m *model, err error) {
	self := chain[len(chain)-1]
	values.defineParent(values.id(p.parent))
	sections := values.activeSections(p.sections)
	parent := reading{model: &model{}}
	if p.hasParent {
		if parent, err = l.load(ctx, values.id(p.parent), chain...); err != nil {
			return nil, err
		}
	}
	m = &model{id: self, properties: values.inherit(parent.properties)}
	if claimed := values.id(p.self); claimed != self {
		return nil, fmt.Errorf("it describes %s instead", claimed)
	}
	if p.relocation != nil {
		return m, l.relocate(ctx, m, *p.relocation, chain)
	}
	values.defineProject(self)

	list := dependencyList{self: self.module, values: values}
	m.management = inheritManagement(parent, values)
	for _, s := range sections {
		// A section's dependencies see no management of a later profile.
		if m.management, err = l.manage(ctx, m.management, s.managed, values, chain); err != nil {
			return nil, err
		}
		for i := range s.dependencies {
			list.declare(&s.dependencies[i], m.management)
		}
	}
	list.inherit(parent, m.management)
	m.setDependencies(list.finish())
	m.cachedManagement = m.management.cachedView()
	m.jar = jarOfPackaging(values.read(p.packaging))
	return m, nil
}

// relocate makes a model without a jar that depends on the module's new name. A
// move to another version of the module gives it that version's dependencies.
func (l *loader) relocate(ctx context.Context, m *model, to id, chain []id) error {
	to = newID(cmp.Or(to.group, m.id.group), cmp.Or(to.artifact, m.id.artifact), cmp.Or(to.version, m.id.version))
	if to.module != m.id.module {
		m.setDependencies([]*dependency{{id: to, compile: true, pins: true, transitive: true, relocation: true}})
		return nil
	}
	moved, err := l.load(ctx, to, chain...)
	if err != nil {
		return err
	}
	list := dependencyList{self: m.id.module}
	list.inherit(reading{model: moved.model}, nil)
	m.setDependencies(list.finish())
	return nil
}

func (m *model) setDependencies(list []*dependency) {
	m.dependencies, m.needed = list, map[module][]*dependency{}
	for _, d := range list {
		if d.isNeeded() {
			m.needed[d.module] = append(m.needed[d.module], d)
		}
	}
}
