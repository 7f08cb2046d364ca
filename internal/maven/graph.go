package maven

import (
	"slices"
)

// A node is one version of a module, or a range that will become one.
type node struct {
	asked id
	// model is nil until the node is loaded, which an early loser never is.
	model   *model
	problem error

	// edges holds the latest dependency by which each dependent reached this node.
	edges map[*node]*dependency
	// callers holds the first, and also those of the versions that it has beaten.
	callers map[id]caller
	// visits holds the first visit from each dependent; first is the first of all.
	visits map[*node]*visit
	first  *visit

	// own is what dependents want of this version, and inherited is what they
	// wanted of the versions that it has beaten.
	own, inherited demand
	todo, done     parts
	// expanded are the parts whose dependencies have all been walked.
	expanded parts

	// contests holds the state of each module's conflict beneath this node.
	contests map[module]*contest
	// lost is set once it has lost a contest, to winner if that is known.
	lost   bool
	winner *node
	// orphaned is set when only losers need it.
	orphaned bool
}

type caller struct {
	dependency *dependency
	// version is what it asked for, after dependencyManagement.
	version string
}

// A demand is what is wanted of a node.
type demand struct {
	parts      parts
	artifacts  []artifact
	transitive bool
}

func (d *demand) add(other demand) {
	d.parts |= other.parts
	d.transitive = d.transitive || other.transitive
	for _, a := range other.artifacts {
		if !slices.Contains(d.artifacts, a) {
			d.artifacts = append(d.artifacts, a)
		}
	}
}

func newNode(asked id) *node {
	return &node{
		asked: asked, edges: map[*node]*dependency{}, callers: map[id]caller{},
		visits: map[*node]*visit{}, contests: map[module]*contest{},
	}
}

func (n *node) id() id {
	if n.model != nil {
		return n.model.id
	}
	return n.asked
}

// is reports whether the node goes by an id. It accepts nil.
func (n *node) is(i id) bool { return n != nil && (n.asked == i || n.id() == i) }

func (n *node) want(p parts) { n.todo |= p &^ n.done }

// implied returns a part and all that it includes, once the node is loaded.
func (n *node) implied(part parts) parts {
	if n.model == nil {
		return 0
	}
	all := part
	for _, included := range part.includes() {
		all |= n.implied(included)
	}
	return all
}

// absorb gives n the dependents of other, whose demands go to into.
func (n *node) absorb(other *node, into *demand) {
	for i, c := range other.callers {
		if _, ok := n.callers[i]; !ok {
			n.callers[i] = c
		}
	}
	into.add(other.own)
	into.add(other.inherited)
	n.want(other.todo | other.done)
}

// A visit is a node as reached along one path from the command line.
type visit struct {
	node   *node
	parent *visit
	// reason is the part of the parent that needs it.
	reason parts
	// onBehalf is the demand of the loser in whose place the node is visited.
	onBehalf *demand
}

func (v *visit) demand() *demand {
	if v.onBehalf != nil {
		return v.onBehalf
	}
	return &v.node.own
}

func (v *visit) circular() bool {
	for a := v.parent; a != nil; a = a.parent {
		if a.node.asked.module == v.node.asked.module {
			return true
		}
	}
	return false
}

// managed returns the version that the outermost POM above v imposes on i.
func (v *visit) managed(i id) id {
	for a := v.parent; a != nil; a = a.parent {
		if version, ok := a.node.model.management.versions[i.module]; ok {
			i.version = version
		}
	}
	return i
}

// A graph holds the nodes that the walk has reached.
type graph struct {
	loader   *loader
	scout    *scout
	root     *node
	excluded []module
	nodes    map[id]*node
	// order is the order of discovery, which becomes that of the jars.
	order []id
	// at is the visit that the walk is in.
	at    *visit
	depth int
	// err is what has ended the walk early.
	err error
}

func newGraph(store *store, system *system, roots []id, excluded []module) *graph {
	root := newNode(id{})
	root.model = &model{}
	for _, i := range roots {
		// Not forced: a newer version that another package needs replaces it.
		root.model.dependencies = append(root.model.dependencies, &dependency{id: i, scopes: standIn, transitive: true})
	}
	return &graph{
		loader: newLoader(store, system, func(id) {}), scout: &scout{store: store, system: system, excluded: excluded},
		root: root, excluded: excluded, nodes: map[id]*node{{}: root},
	}
}

// current returns the node that has taken the place of a range, or n itself.
func (g *graph) current(n *node) *node {
	if n != nil && g.nodes[n.asked] != nil {
		return g.nodes[n.asked]
	}
	return n
}

func (g *graph) register(i id, n *node) {
	if g.nodes[i] == nil {
		g.order = append(g.order, i)
	}
	g.nodes[i] = n
}

func (g *graph) enter(v *visit) *visit {
	n := v.node
	g.register(n.asked, n)
	if n.visits[v.parent.node] == nil {
		n.visits[v.parent.node] = v
	}
	if n.first == nil {
		n.first = v
	}
	return v
}

// A need is a node and what its dependent asks of it.
type need struct {
	node  *node
	parts parts
}

// needs lists the dependencies of one part of n, as managed on the path to
// via. Those that are in the graph already take note of the demand.
func (g *graph) needs(n *node, part parts, via *visit) []need {
	var list []need
	index := map[id]int{}
	for _, d := range n.model.dependencies {
		asked := d.asks(part)
		if asked == 0 || g.excludes(n, d.module, map[*node]bool{}) {
			continue
		}
		i := via.managed(d.id)
		if _, ok := index[i]; !ok {
			index[i] = len(list)
			list = append(list, need{node: g.nodes[i]})
		}
		entry := &list[index[i]]
		if entry.parts = asked; entry.node == nil {
			entry.node = newNode(i)
		}
		entry.node.edges[n] = d
		entry.node.want(asked)
		if d.scopes == standIn && n != g.root {
			entry.node.own.parts |= asked | entry.node.implied(asked)
		}
		if _, ok := entry.node.callers[n.id()]; !ok {
			entry.node.callers[n.id()] = caller{d, i.version}
		}
	}
	return list
}

// excludes reports whether every path to n that is known so far excludes m.
// A cycle defeats an exclusion, as it does under stock. In state, false marks
// the nodes on the current path and true those that are known to exclude m.
func (g *graph) excludes(n *node, m module, state map[*node]bool) bool {
	if n == g.root {
		return m.matchesGlob(g.excluded)
	}
	state[n] = false
	excluded := false
	for i, c := range n.callers {
		if c.version != n.asked.version {
			continue
		}
		if !m.matches(c.dependency.exclusions) {
			known, seen := state[g.nodes[i]]
			if seen && !known {
				continue
			}
			if !seen && !g.excludes(g.nodes[i], m, state) {
				return false
			}
		}
		excluded = true
	}
	state[n] = excluded
	return excluded
}
