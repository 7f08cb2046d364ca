package maven

import (
	"slices"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

// The checks in this file recognise the graphs on which stock may do what no answer
// to an open question covers: keep two versions of a module, keep a module that
// nothing needs, or fetch other files.

func (t *traversal) handOver(format string, a ...any) { t.fail(diag.Refuse(format, a...)) }

func (t *traversal) name(n *node) string {
	if n == t.root {
		return "--packages"
	}
	return n.String()
}

// checkCycle looks at a node on the path that an edge leads back to.
func (t *traversal) checkCycle(n *node) {
	t.hasCycle = true
	if n.model.management != nil || slices.ContainsFunc(n.model.dependencies, func(d *dependency) bool { return d.runtime }) {
		t.handOver("%s is part of a cycle", n)
	}
}

// checkReadmitted looks at an edge that may have been excluded in the compile pass.
func (t *traversal) checkReadmitted(e *edge) {
	if earlier := e.from.edges; earlier != nil && earlier[e.module] == nil && e.compile && len(e.artifacts) > 0 {
		t.handOver("%s is excluded on one path and has a classifier on another", e.module)
	}
}

// checkLoser looks at a version that is about to lose.
func (t *traversal) checkLoser(n *node) {
	if n.active {
		t.handOver("%s needs another version of itself", n)
	}
}

// isNewer compares versions, unless they differ only in spelling, as 1.0 and 1-0 do.
func (t *traversal) isNewer(a, b *node) bool {
	order := compareVersions(a.version, b.version)
	if order == 0 && a.version != b.version {
		t.handOver("neither of %s and %s is the newer", a, b.version)
	}
	return order > 0
}

// checkResult looks at the finished graph.
func (t *traversal) checkResult() {
	if t.err != nil {
		return
	}
	if t.hasCycle && t.exclusions.applied {
		t.handOver("the graph has both a cycle and exclusions")
	}
	reached := t.reached()
	for _, e := range t.edges {
		n, isRange := e.to.winner(), floats(e.to.version)
		if isRange && e.from == t.root && e.isRepeated() {
			t.handOver("--packages names %s both by a range and by another version", e.module)
		}
		isThird := func(other *edge) bool { return other.to != e.to && other.to.concrete() != n }
		if isRange && e.to.lostTo != nil && slices.ContainsFunc(t.choice(e.module).edges, isThird) {
			t.handOver("the range %s meets a conflict of versions", e.to)
		}
		if !reached[n] && e.from.lostTo == nil && (e.version != n.version || 0 < n.expandedAt && n.expandedAt < e.from.expandedAt) {
			t.handOver("%s is needed only beneath a version that has lost", n)
		}
	}
}

// checkFiles looks at all edges that end at a version of the result, if any of them
// names a file that the module would not give by itself.
func (t *traversal) checkFiles(n *node, edges []*edge) {
	isOther := func(a artifact) bool { return a != mainJar || n.model.jar != surely }
	if !slices.ContainsFunc(edges, func(e *edge) bool { return slices.ContainsFunc(e.artifacts, isOther) }) {
		return
	}
	isManaged := func(e *edge) bool {
		return len(e.artifacts) > 0 && e.to.concrete() != n && e.from.model.management.version(n.module) == n.version
	}
	named := slices.ContainsFunc(edges, func(e *edge) bool { return len(e.artifacts) > 0 && e.to.concrete() == n })
	for _, e := range edges {
		differs := func(d *dependency) bool { return !slices.Equal(d.artifacts, e.artifacts) }
		switch {
		case isManaged(e):
			t.handOver("%s declares a classifier of one version of %s and manages another", e.from, e.module)
		case named && slices.ContainsFunc(e.siblings(), differs), e.isRepeated() && floats(e.to.version), e.merged && !e.pins:
			t.handOver("%s declares %s twice, and classifiers are involved", t.name(e.from), e.module)
		}
	}
}
