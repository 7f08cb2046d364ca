package maven

import (
	"context"
	"slices"
)

// A choice is the state of one module's competing versions.
type choice struct {
	// current is the best version that has been visited.
	current *node
	// packages are the versions on the command line.
	packages []*node
	// pin is in force while the traversal is beneath its owner.
	pin *pin
	// visitedAt is the time when an edge to the module was last visited.
	visitedAt int
	// repeatedBy is the package, or the root, that names it in several versions.
	repeatedBy *node
}

// A pin is a POM's claim on the version of a module that it declares itself.
type pin struct {
	owner *node
	// versions has more than one entry only if the POM contradicts itself.
	versions []*node
	// late is true if the module was visited beneath owner before the pin took
	// effect, in owner's runtime pass. It then leaves the current version alone.
	late bool
	// contested is true if a POM beneath owner declares another version.
	contested bool
}

func (p *pin) holds(n *node) bool { return slices.Contains(p.versions, n) }

func (t *traversal) choice(m module) *choice {
	if t.choices[m] == nil {
		t.choices[m] = &choice{}
	}
	return t.choices[m]
}

// pin puts a node's pins in force, except where an outer POM has one, and returns
// the function that lifts them.
func (t *traversal) pin(n *node, edges []*edge, firstPass bool) (lift func()) {
	var pinned []*choice
	for _, e := range edges {
		c := t.choice(e.module)
		if c.pin == nil && e.pins {
			c.pin = &pin{owner: n, late: !firstPass && c.visitedAt >= n.expandedAt}
			pinned = append(pinned, c)
		}
		switch p := c.pin; {
		case p == nil || p.holds(e.to):
		case p.owner != n:
			p.contested = p.contested || !floats(e.to.version)
		case e.pins:
			p.versions = append(p.versions, e.to)
		}
	}
	return func() {
		for _, c := range pinned {
			c.pin = nil
		}
	}
}

// choose returns the version that an edge ends up with: its own, or the one that
// it loses to.
func (t *traversal) choose(ctx context.Context, e *edge) *node {
	c, asked := t.choice(e.module), e.to.concrete()
	if c.visitedAt = t.time; c.current != nil {
		c.current = c.current.winner()
	}
	if t.checkEdge(ctx, e, c); asked.lostTo != nil || t.err != nil {
		return asked.winner()
	}
	best := asked
	if pinned := t.pinnedVersion(e, c); pinned != nil {
		best = pinned
		t.lose(asked, best)
		t.met = append(t.met, best)
	} else if floats(asked.version) {
		best = t.resolveRange(ctx, e)
	}
	if t.err != nil || floats(best.version) {
		return best
	}
	for _, rival := range append([]*node{c.current}, c.packages...) {
		if rival == nil || rival == best || rival.lostTo != nil || floats(rival.version) {
			continue
		}
		// A package that declares a module in several versions gets the last.
		overrules := rival == c.current && c.repeatedBy == e.from && e.from.isPackage && e.pins
		if !overrules && t.isNewer(rival, best) {
			best, rival = rival, best
		}
		t.lose(rival, best)
	}
	if c.current = best; best == e.to.concrete() {
		t.checkWinner(e, c)
	}
	return best
}

// pinnedVersion returns the version that a pin puts in place of an edge's, or nil.
// A pin does not unseat a newer version that is current already.
func (t *traversal) pinnedVersion(e *edge, c *choice) *node {
	p, asked := c.pin, e.to.concrete()
	if p == nil || p.holds(e.to) || p.owner == e.from && e.pins {
		return nil
	}
	if first := p.versions[0]; asked == c.current && (p.late || len(p.versions) > 1 || floats(first.version) || !t.isNewer(first, asked)) {
		return nil
	}
	if p.late && p.owner != e.from && !p.holds(c.current) {
		t.checkLatePin(asked, c)
		return nil
	}
	pinned := p.versions[0].winner()
	if t.checkPin(asked, pinned, c); pinned == asked {
		return nil
	}
	return pinned
}

// resolveRange makes a range stand for the newest version in it. Only if that
// version is new to the graph do the range's edges count as paths to it.
func (t *traversal) resolveRange(ctx context.Context, e *edge) *node {
	asked := e.to
	if t.load(ctx, asked, e); t.err != nil {
		return asked
	}
	n := t.node(asked.model.id)
	if len(n.dependents) == 0 {
		n.dependents = asked.dependents
	}
	t.checkRange(n)
	asked.resolvedTo, n.model = n, asked.model
	n.wantsRuntime = n.wantsRuntime || asked.wantsRuntime
	n.wantsDependencies = n.wantsDependencies || asked.wantsDependencies
	return n
}

// lose makes winner stand for loser, and passes on what POMs asked of loser.
func (t *traversal) lose(loser, winner *node) {
	t.checkLoser(loser)
	loser.lostTo = winner
	for _, e := range loser.dependents {
		if e.from != t.root {
			winner.wantsRuntime = winner.wantsRuntime || loser.wantsRuntime
		}
		if e.transitive && (e.from != t.root || loser.model != nil) {
			winner.wantsDependencies = true
		}
	}
	winner.wantsDependencies = winner.wantsDependencies || loser.wantsDependencies
	winner.runtimeFirst = winner.runtimeFirst || loser.runtimeFirst || loser.visitedAtRuntime
}
