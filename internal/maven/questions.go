package maven

import (
	"cmp"
	"context"
	"slices"
)

// The rules are exact among plain edges. This file says which decisions are open
// once other edges take part, and what else each of them could come to.

// isPlain reports whether an edge is its dependent's only word on the module, and
// asks for one version of it with its dependencies.
func (e *edge) isPlain() bool {
	return !e.isRepeated() && !e.isDisputed() && !floats(e.to.version) && e.transitive && !e.relocation
}

// siblings returns all that the dependent declares of the edge's module.
func (e *edge) siblings() []*dependency { return e.from.model.needed[e.module] }

func (e *edge) isRepeated() bool { return len(e.siblings()) > 1 }

// isDisputed reports whether the dependent's own management has another version.
func (e *edge) isDisputed() bool {
	return e.manager == nil && cmp.Or(e.from.model.management.version(e.module), e.version) != e.version
}

func (n *node) isRange() bool { return floats(n.concrete().version) }

// standsFor reports whether a version is the newest in a range.
func (t *traversal) standsFor(ctx context.Context, versions, n *node) bool {
	newest, err := t.loader.store.newest(ctx, versions.id)
	return err == nil && newest == n.id
}

// assumeWinner returns the version that this traversal takes to win an open
// conflict, or nil if it goes by the rules. Any of the rivals may win one.
func (t *traversal) assumeWinner(ctx context.Context, e *edge, c *choice) *node {
	rivals := t.rivals(e, c)
	if len(rivals) == 1 {
		return nil
	}
	why := cmp.Or(t.whyOpen(ctx, e, c), t.whyPinIsOpen(ctx, e, c))
	for _, n := range rivals {
		if why != "" && t.assume("%s wins where %s needs %s, since %s", n, t.name(e.from), e.to.version, why) {
			return n
		}
	}
	return nil
}

// rivals returns the versions that meet at an edge: its own, the current one, and all
// that the command line, the POMs on the path and the dependent's management name.
func (t *traversal) rivals(e *edge, c *choice) []*node {
	others := append([]*node{c.current}, c.packages...)
	if c.pin != nil {
		others = slices.Concat(others, c.pin.versions, c.pin.inner)
	}
	if e.isDisputed() {
		others = append(others, t.node(id{e.module, e.from.model.management.version(e.module)}))
	}
	rivals := []*node{e.to.concrete()}
	for _, n := range others {
		if n != nil && !slices.Contains(rivals, n.winner()) {
			rivals = append(rivals, n.winner())
		}
	}
	return rivals
}

// impose makes winner the current version, and all its rivals lose.
func (t *traversal) impose(ctx context.Context, e *edge, c *choice, winner *node) *node {
	if winner.lostTo = nil; winner == e.to && winner.isRange() {
		winner = t.resolveRange(ctx, e)
		winner.lostTo = nil
	}
	for _, n := range t.rivals(e, c) {
		if n != winner && (n == e.to.concrete() || !n.isRange()) {
			t.lose(n, winner)
		}
	}
	c.current, t.met = winner, append(t.met, winner)
	return winner
}

// whyOpen says why a conflict is open, pins aside, or returns "".
func (t *traversal) whyOpen(ctx context.Context, e *edge, c *choice) string {
	asked := e.to.concrete()
	switch {
	case e.from == t.root:
	case slices.ContainsFunc(c.packages, func(n *node) bool { return n.isRange() && !t.standsFor(ctx, n, asked) }):
		return "--packages has a range"
	case !e.pins && e.isDisputed():
		return "it inherits one version and manages another"
	case e.isRepeated() && e.from.isPackage && slices.ContainsFunc(e.siblings(), func(d *dependency) bool { return floats(d.version) }):
		return "it declares a range and another version"
	case e.isRepeated() && c.chosenBy == e.from && c.firstFrom != e.from && asked != c.current && (asked.lostTo != nil || t.isNewer(c.current, asked)):
		return "it declares several versions, and another POM came first"
	}
	if c.overruledBy != nil && asked.lostTo != nil && (e.from != c.overruledBy || len(c.packages) > 0) {
		return c.overruledBy.String() + " declares several versions"
	}
	return ""
}

// whyPinIsOpen says why a conflict beneath a pin is open, or returns "".
func (t *traversal) whyPinIsOpen(ctx context.Context, e *edge, c *choice) string {
	p, asked := c.pin, e.to.concrete()
	if p == nil || p.owner == e.from {
		return ""
	}
	declared, owner := p.owner.model.needed[e.module], p.owner.String()
	atRuntime, nested := !declared[0].compile, len(p.inner) > 0
	contested := slices.ContainsFunc(p.inner, func(n *node) bool { return n != e.to })
	elsewhere := func(other *edge) bool { return other.from.expandedAt < p.owner.expandedAt }
	switch {
	case len(declared) > 1:
		return owner + " declares several versions"
	case e.isRepeated() && c.current != nil && (c.current != p.versions[0].winner() || c.firstFrom == e.from):
		return "it declares several versions beneath " + owner
	case slices.ContainsFunc(p.inner, func(n *node) bool { return n != asked && (n == c.current || slices.Contains(c.packages, n)) }):
		return owner + " and a POM beneath it declare different versions"
	case p.versions[0].isRange() && (c.current != nil || nested || asked.isRange()):
		return owner + " declares a range"
	case asked.isRange() && (contested || c.current == nil && atRuntime || nested && t.standsFor(ctx, asked, p.versions[0])):
		return owner + " declares a version above that range"
	case e.manager == p.owner && !p.holds(e.to) && (p.late || slices.ContainsFunc(asked.dependents, elsewhere)):
		return owner + " declares one version and manages another"
	case p.late && !p.holds(c.current) && !p.holds(e.to) && (asked.isRange() || c.current == nil || t.isNewer(asked, c.current)),
		atRuntime && contested:
		return owner + " needs the module only at run time"
	}
	return ""
}

// assumeOtherPass reports whether n's runtime pass is taken to be due when the rules
// say that it is not, or the reverse. That is open if any edge to its module is not
// plain, and one of them comes from a POM that is in its own runtime pass.
func (t *traversal) assumeOtherPass(n *node) bool {
	c := t.choice(n.module)
	return !c.plain && n.expanded < runtimePass && len(n.model.needed) > 0 &&
		slices.ContainsFunc(c.edges, func(e *edge) bool { return e.from == t.root || e.from.expanded == runtimePass }) &&
		t.assume("the runtime dependencies of %s come early or late", n)
}

// isTransitive reports whether an edge wants its module's dependencies. That is open
// if the POM excludes *:* in only some of its declarations.
func (t *traversal) isTransitive(e *edge) bool {
	if slices.ContainsFunc(e.siblings(), func(d *dependency) bool { return d.transitive != e.transitive }) {
		switch {
		case t.assume("%s excludes all dependencies of %s", e.from, e.module):
			return false
		case t.assume("%s wants the dependencies of %s", e.from, e.module):
			return true
		}
	}
	return e.transitive
}

// hasOpenPaths reports whether it is open which edges count as paths to n, as far as
// that matters to an exclusion of m. Stock may take one of a POM's declarations
// for another, and a range or a managed version for the version itself.
func (t *traversal) hasOpenPaths(n *node, m module) bool {
	c := t.choice(n.module)
	excludes := func(e *edge) bool {
		return m.matches(e.exclusions) || e.to.resolvedTo == n && t.exclusions.blocked[moduleAt{m, n}]
	}
	if c.plain || !slices.ContainsFunc(c.edges, excludes) {
		return false
	}
	return slices.ContainsFunc(c.edges, func(e *edge) bool {
		if e.to.concrete() != n && e.from.model.management.version(n.module) == n.version {
			return true
		}
		return (e.isRepeated() || floats(e.to.version)) && slices.ContainsFunc(c.edges, func(other *edge) bool {
			if m == n.module && e.isRepeated() && e.from != t.root && other.from != e.from {
				return true
			}
			return e.to.concrete() == n && other.to.concrete() == n && other.dependency != e.dependency &&
				(floats(e.to.version) || other.from == e.from && m.matches(other.exclusions) != m.matches(e.exclusions))
		})
	})
}

// surePaths returns the edges to n that count as paths in any case.
func (t *traversal) surePaths(n *node) []*edge {
	if slices.ContainsFunc(t.choice(n.module).edges, func(e *edge) bool { return e.to.resolvedTo == n }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.dependents), func(e *edge) bool { return e.isRepeated() || e.isDisputed() })
}
