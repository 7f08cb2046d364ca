package maven

import "slices"

// exclusions are the patterns that a traversal has come across.
type exclusions struct {
	// global are the globs of --exclude-packages and of what Spark provides.
	global []module
	// declared holds the exclusions of all edges, so that most modules need no search.
	declared map[module]bool
	// applied is true once a dependency has been dropped.
	applied bool
}

func newExclusions(global []module) *exclusions {
	return &exclusions{global: global, declared: map[module]bool{}}
}

func (x *exclusions) add(patterns []module) {
	for _, pattern := range patterns {
		x.declared[pattern] = true
	}
}

// excludes reports whether m is unwanted at n: everywhere, or on each path to n
// that is known so far.
func (t *traversal) excludes(n *node, m module) bool {
	x := t.exclusions
	mentioned := x.declared[m] || x.declared[module{m.group, "*"}] || x.declared[module{"*", m.artifact}]
	excluded := m.matchesGlob(x.global) || mentioned && !t.hasOpenPath(n, m, map[*node]bool{})
	x.applied = x.applied || excluded
	return excluded
}

// hasOpenPath searches upwards from n for a path to the root that does not exclude m.
func (t *traversal) hasOpenPath(n *node, m module, searched map[*node]bool) bool {
	if n == t.root || searched[n] {
		return n == t.root
	}
	searched[n] = true
	if slices.ContainsFunc(n.dependents, func(e *edge) bool { return m.matches(e.exclusions) }) {
		for _, e := range n.dependents {
			t.checkExclusion(e, m)
		}
	}
	return slices.ContainsFunc(n.dependents, func(e *edge) bool {
		return !m.matches(e.exclusions) && t.hasOpenPath(e.from, m, searched)
	})
}
