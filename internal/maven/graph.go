package maven

// A graph holds the nodes that the walk has reached.
type graph struct {
	loader *loader
	scout  *scout
	root   *node
	nodes  map[id]*node
	// excluded are the command line's patterns, and globalVerdicts their results.
	excluded       []module
	globalVerdicts map[module]bool
	// exclusions are those of all the dependencies seen so far.
	exclusions map[module]bool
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
		globalVerdicts: map[module]bool{}, exclusions: map[module]bool{},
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
		if asked == 0 || g.excludes(n, d.module) {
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
			for _, m := range d.exclusions {
				g.exclusions[m] = true
			}
		}
	}
	return list
}

// excludes reports whether every path to n that is known so far excludes m.
func (g *graph) excludes(n *node, m module) bool {
	global, known := g.globalVerdicts[m]
	if !known {
		global = m.matchesGlob(g.excluded)
		g.globalVerdicts[m] = global
	}
	// Most modules are in no exclusion at all, which spares the search.
	return (global || g.exclusions[m] || g.exclusions[module{"*", m.artifact}] || g.exclusions[module{m.group, "*"}]) &&
		g.cutOff(n, m, map[*node]bool{})
}

// cutOff searches from n towards the command line. A cycle defeats an exclusion,
// as it does under stock. In state, false marks the nodes on the current path
// and true those that are known to exclude m.
func (g *graph) cutOff(n *node, m module, state map[*node]bool) bool {
	if n == g.root {
		return g.globalVerdicts[m]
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
			if !seen && !g.cutOff(g.nodes[i], m, state) {
				return false
			}
		}
		excluded = true
	}
	state[n] = excluded
	return excluded
}
