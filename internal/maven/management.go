package maven

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// defaults are an entry of dependencyManagement. Ivy keys it by module alone,
// so an entry for a test jar replaces the one for the main jar.
type defaults struct {
	id
	scope      string
	exclusions []module
	// source is the element, if a child would read it again with its own properties.
	source *element
}

// management is a POM's dependencyManagement. Later entries win.
type management struct {
	order   []module
	entries map[module]defaults
	// cached is the same as Ivy reads it back from its cache, where a scope or
	// an exclusion outlives the entry that set it.
	cached map[module]defaults
	// versions are imposed on every indirect dependency.
	versions map[module]string
}

func (m *management) put(d defaults) {
	if _, ok := m.entries[d.module]; !ok {
		m.order = append(m.order, d.module)
	}
	m.entries[d.module] = d
	if d.version != "" {
		m.versions[d.module] = d.version
	}
	old := m.cached[d.module]
	leftOver := old.exclusions[min(len(d.exclusions), len(old.exclusions)):]
	m.cached[d.module] = defaults{id: d.id, scope: cmp.Or(d.scope, old.scope), exclusions: slices.Concat(d.exclusions, leftOver)}
}

// list returns the entries as a child or an importer sees them.
func (m *management) list(fresh bool) []defaults {
	from := m.cached
	if fresh {
		from = m.entries
	}
	list := make([]defaults, len(m.order))
	for i, key := range m.order {
		list[i] = from[key]
	}
	return list
}

func (b *builder) inheritManagement(parent management, fresh bool) {
	b.management = management{entries: map[module]defaults{}, cached: map[module]defaults{}, versions: map[module]string{}}
	maps.Copy(b.management.cached, parent.cached)
	for _, d := range parent.list(fresh) {
		if d.source != nil {
			d = b.readDefaults(d.source)
		}
		b.management.put(d)
	}
}

func (b *builder) readDefaults(e *element) defaults {
	return defaults{b.values.id(e), b.values.read(e.find("scope")), readExclusions(e), e}
}

func (b *builder) manage(ctx context.Context, elements []*element) error {
	list := make([]defaults, len(elements))
	for i, e := range elements {
		if list[i] = b.readDefaults(e); list[i].scope == "import" {
			b.loader.foresee(list[i].id)
		}
	}
	for _, d := range list {
		if d.scope != "import" {
			b.management.put(d)
			continue
		}
		bom, fresh, err := b.loader.load(ctx, d.id)
		if err != nil {
			return err
		}
		for _, imported := range bom.management.list(fresh) {
			imported.source = nil
			b.management.put(imported)
		}
	}
	return nil
}

// readExclusions neither trims nor expands, so that an exclusion of
// lib_${scala.binary.version} excludes nothing, as under stock.
func readExclusions(e *element) []module {
	var list []module
	for _, x := range e.find("exclusions").all("exclusion") {
		if x.find("groupId") != nil && x.find("artifactId") != nil {
			list = append(list, module{x.text("groupId"), x.text("artifactId")})
		}
	}
	return list
}
