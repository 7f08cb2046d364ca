package maven

import (
	"cmp"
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
	// firstFrom is the dependent of the first edge that was visited, and chosenBy
	// that of the edge that brought in current, or nil if a loser's edge did.
	firstFrom, chosenBy *node
	// overruledBy is a package that has put one of its versions in place of another.
	overruledBy *node
	// edges are all that have been declared, and plain is true while all of them are.
	edges []*edge
	plain bool
}

// A pin is a POM's claim on the version of a module that it declares itself.
type pin struct {
	owner *node
	// versions has more than one entry only if the POM contradicts itself.
	versions []*node
	// late is true if the module was visited beneath owner before the pin took
	// effect, in owner's runtime pass. It then leaves the current version alone.
	late bool
	// inner are the other versions that POMs on the path beneath owner declare.
	inner []*node
}

func (p *pin) holds(n *node) bool { return slices.Contains(p.versions, n) }

func (t *traversal) choice(m module) *choice {
	if t.choices[m] == nil {
		t.choices[m] = &choice{plain: true}
	}
	return t.choices[m]
}

// pin puts a node's pins in force, except where an outer POM has one, and returns
// the function that lifts them.
func (t *traversal) pin(n *node, edges []*edge, firstPass bool) (lift func()) {
	var pinned []*choice
	var contested []*pin
	for _, e := range edges {
		c := t.choice(e.module)
		if c.pin == nil && e.pins {
			c.pin = &pin{owner: n, late: !firstPass && c.visitedAt >= n.expandedAt}
			pinned = append(pinned, c)
		}
		switch p := c.pin; {
		case p == nil || p.holds(e.to) || !e.pins:
		case p.owner != n:
			p.inner, contested = append(p.inner, e.to), append(contested, p)
		default:
			p.versions = append(p.versions, e.to)
		}
	}
	return func() {
		for _, c := range pinned {
			c.pin = nil
		}
		for _, p := range contested {
			p.inner = p.inner[:len(p.inner)-1]
		}
	}
}

// choose returns the version that an edge ends up with: its own, or the one that
// it loses to.
func (t *traversal) choose(ctx context.Context, e *edge) *node {
	c, asked := t.choice(e.module), e.to.concrete()
	c.firstFrom = cmp.Or(c.firstFrom, e.from)
	if c.visitedAt = t.time; c.current != nil {
		c.current = c.current.winner()
	}
	if winner := t.assumeWinner(ctx, e, c); winner != nil {
		return t.impose(ctx, e, c, winner)
	}
	if asked.lostTo != nil || t.err != nil {
		return asked.winner()
	}
	best := asked
	if pinned := t.pinnedVersion(e, c); pinned != nil {
		best = pinned
		t.lose(asked, best)
		t.met = append(t.met, best)
	} else if floats(asked.version) {
		if best = t.resolveRange(ctx, e); best.lostTo != nil && t.err == nil {
			if t.assume("the range %s brings back %s", asked, best) {
				return t.impose(ctx, e, c, best)
			}
			return best.winner()
		}
	}
	if t.err != nil || floats(best.version) {
		return best
	}
	return t.compete(e, c, best)
}

// compete has the version that an edge brings meet the current one and those on the
// command line, and returns the new current one.
func (t *traversal) compete(e *edge, c *choice, best *node) *node {
	// A package that declares a module in several versions gets the last.
	if e.from.isPackage && e.pins && c.chosenBy == e.from && c.current != best {
		t.lose(c.current, best)
		c.current, c.overruledBy = nil, e.from
	}
	for _, rival := range append([]*node{c.current}, c.packages...) {
		switch {
		case rival == nil || rival == best || rival.lostTo != nil || floats(rival.version):
		case t.isNewer(rival, best):
			t.lose(best, rival)
			best = rival
		case rival == c.current || e.from == t.root: // Any other loses at its own turn.
			t.lose(rival, best)
		}
	}
	if best != c.current {
		if c.chosenBy = nil; best == e.to.concrete() {
			c.chosenBy = e.from
		}
	}
	c.current = best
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
		return nil
	}
	pinned := p.versions[0].winner()
	if pinned == asked {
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
	if n.winner() == asked {
		t.handOver("the range %s stands for %s, which has lost to it", asked, n.version)
		return asked
	}
	if len(n.dependents) == 0 {
		n.dependents = asked.dependents
	}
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
