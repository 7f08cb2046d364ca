package maven

import (
	"cmp"
	"context"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

// maxLayers bounds the sections of dependencyManagement that one POM draws on.
const maxLayers = 10_000

// A management is a POM's dependencyManagement, as layers of which the later
// win. It refers to parents and BOMs and does not copy them, since one parent may
// manage thousands of modules for hundreds of children. Nil manages nothing.
type management struct {
	layers []layer
	// size counts the layers, those of other POMs included.
	size int
}

// A layer is either a run of entries or another POM's management.
type layer struct {
	declared []declaration
	// entries are keyed by module alone, so under stock the entry for a test jar
	// replaces the one for the main jar.
	entries map[module][]entry

	other *management
	// cached is true if other is read as Ivy's cache has it.
	cached bool
}

// An entry gives a module's dependents their defaults.
type entry struct {
	version, scope string
	exclusions     []module
}

func newLayer(declared []declaration, values *properties) layer {
	entries := make(map[module][]entry, len(declared))
	for _, d := range declared {
		i := values.id(d.id)
		entries[i.module] = append(entries[i.module], entry{i.version, values.read(d.scope), d.exclusions})
	}
	return layer{declared: declared, entries: entries}
}

// with returns the management that has these further layers.
func (m *management) with(layers ...layer) *management {
	extended := &management{}
	if m != nil {
		extended.layers, extended.size = slices.Clip(m.layers), m.size
	}
	for _, l := range layers {
		extended.layers, extended.size = append(extended.layers, l), extended.size+1
		if l.other != nil {
			extended.size += l.other.size
		}
	}
	return extended
}

func (m *management) cachedView() *management {
	if m == nil || len(m.layers) == 1 && m.layers[0].cached {
		return m
	}
	return new(management).with(layer{other: m, cached: true})
}

// inheritManagement lets the first child's properties apply to the parent's entries.
func inheritManagement(parent reading, values *properties) *management {
	if !parent.first || parent.management == nil {
		return parent.cachedManagement
	}
	layers := slices.Clone(parent.management.layers)
	for i, l := range layers {
		if l.other == nil {
			layers[i] = newLayer(l.declared, values)
		}
	}
	return new(management).with(layers...)
}

// manage adds a section's entries to m, with each BOM at the place of its import.
func (l *loader) manage(ctx context.Context, m *management, declared []declaration, values *properties, chain []id) (*management, error) {
	if len(declared) == 0 {
		return m, nil
	}
	var imports []int
	for i, d := range declared {
		if values.read(d.scope) == "import" {
			if imports = append(imports, i); l.prefetch != nil {
				l.prefetch(values.id(d.id))
			}
		}
	}
	var layers []layer
	start := 0
	for _, i := range append(imports, len(declared)) {
		if start < i {
			layers = append(layers, newLayer(declared[start:i], values))
		}
		if start = i + 1; i < len(declared) {
			bom, err := l.load(ctx, values.id(declared[i].id), chain...)
			if err != nil {
				return nil, err
			}
			if bom.management != nil {
				layers = append(layers, layer{other: bom.management, cached: !bom.first})
			}
		}
	}
	if m = m.with(layers...); m.size > maxLayers {
		return nil, diag.Refuse("%s draws on more than %d sections of dependencyManagement", chain[len(chain)-1], maxLayers)
	}
	return m, nil
}

// entriesFor returns a module's entries, the strongest last.
func (m *management) entriesFor(key module) []entry {
	if m == nil {
		return nil
	}
	var found []entry
	for _, l := range m.layers {
		found = append(found, l.entries[key]...)
		switch others := l.other.entriesFor(key); {
		case len(others) == 0:
		case l.cached:
			found = append(found, overlay(others))
		default:
			found = append(found, others[len(others)-1])
		}
	}
	return found
}

// overlay makes one entry of several, as a trip through Ivy's cache does: a
// scope, or the tail of a longer list of exclusions, outlives its own entry.
func overlay(entries []entry) entry {
	sum := entries[0]
	for _, e := range entries[1:] {
		tail := sum.exclusions[min(len(e.exclusions), len(sum.exclusions)):]
		sum = entry{e.version, cmp.Or(e.scope, sum.scope), slices.Concat(e.exclusions, tail)}
	}
	return sum
}

// defaults returns the entry that completes the POM's own declarations.
func (m *management) defaults(key module) entry {
	if entries := m.entriesFor(key); len(entries) > 0 {
		return entries[len(entries)-1]
	}
	return entry{}
}

// version returns the version that the POM imposes on indirect dependencies, or "".
func (m *management) version(key module) string {
	for _, e := range slices.Backward(m.entriesFor(key)) {
		if e.version != "" {
			return e.version
		}
	}
	return ""
}
