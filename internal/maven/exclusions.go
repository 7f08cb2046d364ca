package maven

import "slices"

// exclusions are the patterns that a traversal has come across.
type exclusions struct {
	// global are the globs of --exclude-packages and of what Spark provides.
	global []module
	// declared holds the exclusions of all edges, so that most modules need no search.
	declared map[module]bool
	// blocked has the modules that all paths to a node have excluded at some time.
	blocked map[moduleAt]bool
	// applied is true once a dependency has been dropped.
	applied bool
}

// A moduleAt is a module as a dependency of a node, or of what lies beneath that.
type moduleAt struct {
	module module
	at     *node
}

func newExclusions(global []module) *exclusions {
	return &exclusions{global: global, declared: map[module]bool{}, blocked: map[moduleAt]bool{}}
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
	excluded := m.matchesGlob(x.global) || mentioned && !t.isAdmitted(n, m, map[*node]bool{})
	x.applied = x.applied || excluded
	return excluded
}

// isAdmitted searches upwards from n for a path to the root that does not exclude m.
func (t *traversal) isAdmitted(n *node, m module, searched map[*node]bool) bool {
	if n == t.root || searched[n] {
		return n == t.root
	}
	searched[n] = true
	paths := n.dependents
	if t.hasOpenPaths(n, m) {
		if t.assume("%s excludes %s", n, m) {
			paths = t.surePaths(n)
		}
		if t.assume("%s admits %s", n, m) {
			return true
		}
	}
	admitted := slices.ContainsFunc(paths, func(e *edge) bool {
		return !m.matches(e.exclusions) && t.isAdmitted(e.from, m, searched)
	})
	if !admitted && !t.choice(n.module).plain {
		t.exclusions.blocked[moduleAt{m, n}] = true
	}
	return admitted
}
