package maven

import (
	"cmp"
	"context"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

// The checks in this file recognise the graphs on which stock has been seen to
// depart from the rules. There its answer turns on the order of its own visits or
// of a hash table, and it may drop a module or keep two versions of one.

func (t *traversal) handOver(format string, a ...any) { t.fail(diag.Refuse(format, a...)) }

// checkRepeats looks at a module that one POM declares more than once. Managed is
// what the edge asks for.
func (t *traversal) checkRepeats(e *edge, managed id) {
	first := e.from.model.needed[e.module][0]
	if first == e.dependency {
		return
	}
	earlier, _ := t.managed(first.id)
	switch {
	case earlier != managed && (e.from.isPackage || e.from == t.root) && (floats(earlier.version) || floats(managed.version)):
		t.handOver("%s names %s both by a range and by another version", t.name(e.from), e.module)
	case !slices.Equal(otherFiles(first), otherFiles(e.dependency)):
		t.handOver("%s declares %s twice, with different classifiers", t.name(e.from), e.module)
	case earlier == managed && first.transitive != e.transitive:
		t.handOver("%s declares %s twice, with different exclusions", t.name(e.from), e.module)
	case earlier != managed && (e.from.isPackage || e.from == t.root && t.isNewer(&node{id: managed}, &node{id: earlier})):
		t.choice(e.module).repeatedBy = e.from
	}
}

// otherFiles returns the files besides the main jar that a dependency names.
func otherFiles(d *dependency) []artifact {
	return slices.Compact(slices.DeleteFunc(slices.Clone(d.artifacts), func(a artifact) bool { return a == mainJar }))
}

func (t *traversal) name(n *node) string {
	if n == t.root {
		return "--packages"
	}
	return n.String()
}

// isDisputed reports whether the dependent's own management has another version.
func (e *edge) isDisputed() bool {
	return e.manager == nil && cmp.Or(e.from.model.management.version(e.module), e.version) != e.version
}

// checkInherited looks at a dependency that may have come from a parent.
func (t *traversal) checkInherited(e *edge) {
	if !e.pins && e.isDisputed() {
		t.handOver("%s inherits one version of %s and manages another", e.from, e.module)
	}
}

// checkDisputed looks at a node that is about to be expanded. If its version is
// disputed, stock runs the runtime pass at once only if the compile pass finds a
// new module.
func (t *traversal) checkDisputed(e *edge, n *node, p pass) {
	if p != compilePass || e.from.expanded != runtimePass || n.expanded == runtimePass || len(n.model.needed) == 0 || !e.isDisputed() {
		return
	}
	if !slices.ContainsFunc(n.model.dependencies, func(d *dependency) bool {
		return d.compile && t.choice(d.module).visitedAt < e.from.expandedAt && !t.excludes(n, d.module)
	}) {
		t.handOver("%s declares one version of %s and manages another", e.from, e.module)
	}
}

// checkExclusion looks at an edge whose exclusions decide about m.
func (t *traversal) checkExclusion(e *edge, m module) {
	if m == e.module && len(e.from.model.needed[m]) > 1 {
		t.handOver("%s declares %s twice, and its jar may be excluded", e.from, m)
	}
	if floats(e.to.version) && slices.ContainsFunc(e.to.concrete().dependents, func(other *edge) bool { return other.from != e.from }) {
		t.handOver("the range %s meets an exclusion of %s", e.to, m)
	}
	for _, other := range e.from.edges[e.module] {
		if other.to.concrete() == e.to.concrete() && m.matches(other.exclusions) != m.matches(e.exclusions) {
			t.handOver("%s declares %s twice, with different exclusions", e.from, e.module)
		}
	}
}

// checkEdge looks at an edge before its version is chosen.
func (t *traversal) checkEdge(ctx context.Context, e *edge, c *choice) {
	p, asked := c.pin, e.to.concrete()
	beneathPin := p != nil && p.owner != e.from
	if beneathPin && e.manager == p.owner && !p.holds(e.to) && slices.ContainsFunc(asked.dependents, func(other *edge) bool {
		return other.from != e.from && other.from.expandedAt < p.owner.expandedAt
	}) {
		t.handOver("%s declares one version of %s and manages another, which is also needed elsewhere", p.owner, e.module)
	}
	if beneathPin && floats(asked.version) && asked.lostTo == nil && (p.contested || c.current == nil && t.mayBePinned(ctx, asked, p)) {
		t.handOver("the range %s meets the version that %s declares", asked, p.owner)
	}
	inConflict := c.current != nil && c.current != asked || p != nil && (len(p.versions) > 1 || !p.holds(e.to))
	for _, n := range c.packages {
		if e.from != t.root && inConflict && floats(n.concrete().version) {
			t.handOver("the range %s in --packages meets a conflict of versions", n)
		}
	}
}

// mayBePinned reports whether a range could stand for a pinned version that has
// not been visited yet.
func (t *traversal) mayBePinned(ctx context.Context, r *node, p *pin) bool {
	newest, err := t.loader.store.newest(ctx, r.id)
	return err != nil || p.owner.needsOnlyAtRuntime(r.module) ||
		slices.ContainsFunc(p.versions, func(n *node) bool { return floats(n.version) || n.id == newest })
}

func (n *node) needsOnlyAtRuntime(m module) bool {
	return !slices.ContainsFunc(n.model.needed[m], func(d *dependency) bool { return d.compile })
}

// checkPin looks at a version that is about to lose to a pin.
func (t *traversal) checkPin(asked, pinned *node, c *choice) {
	if len(c.pin.versions) > 1 {
		t.handOver("%s declares several versions of %s, and %s is needed beneath it", c.pin.owner, asked.module, asked.version)
	}
	if floats(pinned.version) && c.current != nil {
		t.handOver("the range %s meets a conflict of versions", pinned)
	}
}

// checkLatePin looks at a version that a late pin does not replace.
func (t *traversal) checkLatePin(asked *node, c *choice) {
	if floats(asked.version) || c.current == nil || t.isNewer(asked, c.current) {
		t.handOver("%s needs %s only at run time, and other versions compete beneath it", c.pin.owner, asked.module)
	}
}

// checkRange looks at the version that a range has been resolved to.
func (t *traversal) checkRange(n *node) {
	if n.lostTo != nil {
		t.handOver("a range leads to %s, which has lost to another version", n)
	}
}

// checkWinner looks at an edge that gets its own version.
func (t *traversal) checkWinner(e *edge, c *choice) {
	if m := e.manager; m != nil && slices.ContainsFunc(m.model.needed[e.module], func(d *dependency) bool {
		return !d.compile && d.version != e.to.version
	}) {
		t.handOver("%s needs one version of %s at run time and manages another", m, e.module)
	}
	if p := c.pin; p != nil && p.owner != e.from && p.contested && c.current.model == nil && p.owner.needsOnlyAtRuntime(e.module) {
		t.handOver("%s needs %s only at run time, and other versions compete beneath it", p.owner, e.module)
	}
}

// checkCutOff looks at a winner that a loser's edge wants with its dependencies.
func (t *traversal) checkCutOff(n *node) {
	if n.cutOff && n.expanded == 0 && len(n.model.needed) > 0 {
		t.handOver("%s is needed without its dependencies, and another version of it with them", n)
	}
}

// checkRelocation looks at a node that is about to be expanded.
func (t *traversal) checkRelocation(e *edge, n *node, p pass) {
	if e.relocation && p == compilePass && n.expanded == 0 && n.wantsRuntime && len(n.model.needed) > 0 {
		t.handOver("%s is needed both under its own name and as %s", n, e.from)
	}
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
		if by := t.choice(e.module).repeatedBy; by != nil && by != e.from {
			t.handOver("%s names several versions of %s, which %s needs too", t.name(by), e.module, t.name(e.from))
		}
		if r := e.to; floats(r.version) && r.lostTo != nil && r.lostTo != r.winner() {
			t.handOver("the range %s meets a conflict of versions", r)
		}
		// Stock may keep what only a loser's dependencies need.
		n := e.to.winner()
		if !reached[n] && e.from.lostTo == nil && (e.version != n.version || 0 < n.expandedAt && n.expandedAt < e.from.expandedAt) {
			t.handOver("%s is needed only beneath a version that has lost", n)
		}
	}
}

// checkDroppedJar looks at a jar that its own dependents exclude. Edges are all
// that lead to the module.
func (t *traversal) checkDroppedJar(n *node, edges []*edge) {
	for _, e := range edges {
		if !slices.Contains(n.dependents, e) && e.from.model.management.version(n.module) != "" {
			t.handOver("%s is excluded on one path and managed on another", n.module)
		}
	}
}
