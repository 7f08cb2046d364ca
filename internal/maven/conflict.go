package maven

import "slices"

// A contest is the conflict between the versions of a module beneath one node.
// A version has to win the contest of every node on its path.
type contest struct {
	leader *node
	losers []*node
	// waiting are the rivals of a range whose version is not known yet.
	waiting []*node
}

func (n *node) contest(m module) *contest {
	if n.contests[m] == nil {
		n.contests[m] = &contest{}
	}
	return n.contests[m]
}

// evicted reports whether a node is out. A loser is back in for as long as it
// leads the outermost contest, by way of another path.
func (g *graph) evicted(n *node) bool {
	if n.lost && g.current(n.winner) == n {
		n.lost, n.winner = false, nil
	}
	return n.orphaned || n.lost && !g.root.contest(n.asked.module).leader.is(n.id())
}

func (n *node) loseTo(winner *node) {
	n.lost, n.winner = true, winner
	if winner != nil {
		winner.absorb(n, &winner.inherited)
	}
}

// instead returns the visit of winner in the place of v.
func (g *graph) instead(v *visit, winner *node) *visit {
	winner = g.current(winner)
	w := winner.visits[v.parent.node]
	if w == nil {
		w = g.enter(&visit{node: winner, parent: v.parent})
	}
	w.reason, w.onBehalf = v.reason, v.demand()
	return w
}

// settle enters v in the contests of judge and of all above it, given the
// nodes that it has beaten on the way. It returns false if one has to wait.
func (g *graph) settle(v, judge *visit, beaten []*node) bool {
	if judge == nil {
		return true
	}
	n := v.node
	c := judge.node.contest(n.asked.module)
	if slices.ContainsFunc(c.losers, func(loser *node) bool { return loser.is(n.id()) }) {
		return true
	}
	if c.leader.is(n.id()) {
		if !g.settle(v, judge.parent, beaten) {
			return false
		}
		if overall := g.current(g.root.contest(n.asked.module).leader); !overall.is(n.id()) {
			n.loseTo(overall)
		}
		return true
	}

	holders := g.distinct(append([]*node{c.leader}, c.waiting...))
	standing := without(holders, beaten...)
	rivals := standing
	if len(standing) < len(holders) || len(holders) == 0 {
		rivals = g.candidates(v, judge, len(holders) == 0 && judge.node == v.parent.node)
	}
	rivals = g.distinct(append([]*node{n}, rivals...))
	winner := g.choose(judge.node, rivals)
	if winner == nil {
		c.waiting = rivals
		return false
	}
	c.waiting = nil
	if winner == n {
		beaten = without(standing, n)
		for _, loser := range beaten {
			loser.loseTo(n)
		}
		c.leader, c.losers = n, without(g.distinct(append(c.losers, beaten...)), n)
		return g.settle(v, judge.parent, beaten)
	}
	beaten = without(beaten, winner)
	c.losers = without(g.distinct(slices.Concat(c.losers, beaten, []*node{n})), winner)
	n.loseTo(winner)
	if g.current(c.leader) == winner {
		return true
	}
	c.leader = winner
	return g.settle(g.instead(v, winner), judge.parent, beaten)
}

// candidates opens a contest. It returns the versions that judge declares
// and, unless v is itself one of them, the leaders beneath its dependencies.
func (g *graph) candidates(v, judge *visit, direct bool) []*node {
	via := judge
	if direct {
		via = g.at
	}
	m := v.node.asked.module
	var found []*node
	for _, part := range (judge.node.own.parts | judge.node.inherited.parts).list() {
		for _, need := range g.needs(judge.node, part, via) {
			if need.node.asked.module == m {
				found = append(found, need.node)
			}
			if c := need.node.contests[m]; c != nil && !direct {
				found = append(found, c.leader)
			}
		}
	}
	return found
}

// choose returns the version that judge's POM declares, or else the newest.
func (g *graph) choose(judge *node, rivals []*node) *node {
	forced := slices.DeleteFunc(slices.Clone(rivals), func(n *node) bool { return n.edges[judge] == nil || !n.edges[judge].forced })
	switch {
	case len(rivals) == 1:
		return rivals[0]
	case len(forced) > 1 && forced[0] != rivals[0]:
		// Ivy takes whichever comes first in a hash table.
		g.err = unsupported("%s needs both %s and %s", judge.id(), forced[0].id(), forced[1].id())
		return forced[0]
	case len(forced) > 0:
		return forced[0]
	}
	if slices.ContainsFunc(rivals, func(n *node) bool { return floats(n.id().version) }) {
		return nil
	}
	if alive := slices.DeleteFunc(slices.Clone(rivals), g.evicted); len(alive) > 0 {
		rivals = alive
	}
	newest := rivals[0]
	for _, n := range rivals {
		if compareVersions(n.id().version, newest.id().version) >= 0 {
			newest = n
		}
	}
	return newest
}

// distinct returns the current form of each node once, and drops nil.
func (g *graph) distinct(nodes []*node) []*node {
	var list []*node
	for _, n := range nodes {
		if n = g.current(n); n != nil && !slices.ContainsFunc(list, func(o *node) bool { return o.asked == n.asked }) {
			list = append(list, n)
		}
	}
	return list
}

func without(nodes []*node, unwanted ...*node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool {
		return slices.ContainsFunc(unwanted, func(u *node) bool { return u.asked == n.asked })
	})
}
