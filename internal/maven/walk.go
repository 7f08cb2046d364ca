package maven

import (
	"context"
	"fmt"
	"slices"
)

const (
	// maxNodes bounds a graph. The largest real ones have a few hundred.
	maxNodes = 5000
	// maxDepth ends the walk of two versions that have each lost to the other.
	maxDepth = 1000
)

// resolve walks the graph and returns the jars to fetch. The walk is depth
// first and serial, because in Ivy the outcome depends on what was seen first;
// the scout runs ahead of it so that it seldom waits for the network.
func (g *graph) resolve(ctx context.Context, mixesClassifiers bool) ([]wantedJar, error) {
	stop := g.scout.start(ctx, g.root.model)
	defer stop()
	g.root.own.parts = whole
	g.at = &visit{node: g.root}
	g.expand(ctx, g.at, whole)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if g.err != nil {
		return nil, g.err
	}
	return g.harvest(mixesClassifiers)
}

// walk obtains one part of a node, or of the version that beats it.
func (g *graph) walk(ctx context.Context, v *visit, part parts) {
	switch {
	case g.err != nil:
	case len(g.order) > maxNodes:
		g.err = fmt.Errorf("the packages depend on more than %d modules", maxNodes)
	case g.depth > maxDepth:
		g.err = unsupported("the version of %s cannot be settled", v.node.asked)
	default:
		outer := g.at
		g.at, g.depth = v, g.depth+1
		g.step(ctx, v, part)
		g.at, g.depth = outer, g.depth-1
	}
}

func (g *graph) step(ctx context.Context, v *visit, part parts) {
	// A range on the command line enters its contest only once it is a version.
	if d := v.node.edges[v.parent.node]; d != nil && (v.parent.node != g.root || !floats(d.version)) {
		g.settle(v, v.parent, nil)
	}
	busy := v.node.problem == nil && !g.evicted(v.node) && (v.node.todo != 0 || v.node.model == nil)
	if busy && v.node.model == nil {
		g.load(ctx, v)
	}
	n := v.node
	if n.problem != nil {
		return
	}
	v.record(part)
	if busy {
		n.done |= part
		n.todo &^= part
		g.settle(v, v.parent, nil)
	}
	if !g.evicted(n) && !v.circular() {
		g.follow(ctx, v, part)
	}
	switch winner := n.winner; {
	case !g.evicted(n) || winner == nil:
	case winner.model == nil:
		winner.want(part)
	default:
		g.walk(ctx, g.instead(v, winner), part)
	}
}

// record notes that a visit wants a part.
func (v *visit) record(part parts) {
	n := v.node
	wanted := demand{parts: n.implied(part)}
	if d := n.edges[v.parent.node]; d != nil {
		wanted.artifacts, wanted.transitive = d.artifactsFor(v.reason), d.transitive
	}
	v.demand().add(wanted)
}

// follow walks what a part includes, and then the part's own dependencies.
func (g *graph) follow(ctx context.Context, v *visit, part parts) {
	n := v.node
	for _, included := range part.includes() {
		n.want(included)
	}
	for _, included := range part.includes() {
		g.walk(ctx, v, included)
	}
	if d := n.edges[v.parent.node]; n.expanded&part == 0 && (d != nil && d.transitive || n.inherited.transitive) {
		g.expand(ctx, v, part)
		n.expanded |= part
	}
}

// expand enters all the dependencies of a part before it walks the first.
func (g *graph) expand(ctx context.Context, v *visit, part parts) {
	needs := g.needs(v.node, part, v)
	visits := make([]*visit, len(needs))
	for i, need := range needs {
		visits[i] = g.enter(&visit{node: need.node, parent: v, reason: part})
	}
	for i, child := range visits {
		child.node = g.current(child.node)
		for _, asked := range needs[i].parts.list() {
			g.walk(ctx, child, asked)
		}
		if child.node.problem == nil && !g.evicted(child.node) {
			for _, left := range child.node.todo.list() {
				g.walk(ctx, child, left)
			}
		}
	}
}

// load reads a node's POM. A range that turns out to be a version which the
// graph has already is merged into that node.
func (g *graph) load(ctx context.Context, v *visit) {
	n := v.node
	n.model, _, n.problem = g.loader.load(ctx, n.asked)
	//nolint:errorlint // A wrapped one is about a parent's POM, which may not be missing.
	if absent, ok := n.problem.(*missing); ok && !floats(n.asked.version) {
		n.model, n.problem = g.loader.store.bare(ctx, n.asked, n.edges[v.parent.node], absent)
	}
	if n.problem != nil || n.id() == n.asked {
		return
	}
	same := g.nodes[n.id()]
	if same == nil {
		g.register(n.id(), n)
		return
	}
	same.model = n.model
	for dependent, d := range n.edges {
		same.edges[dependent] = d
	}
	for dependent, earlier := range n.visits {
		if same.visits[dependent] == nil {
			earlier.node, same.visits[dependent] = same, earlier
		}
	}
	same.absorb(n, &same.own)
	g.register(n.asked, same)
	v.node = same
}

// neededBy names the chain of dependents, nearest first.
func (n *node) neededBy() string {
	text := ""
	for v := n.first.parent; v.parent != nil; v = v.parent {
		text += "\n    needed by " + v.node.id().String()
	}
	return text + "\n    named in --packages"
}

// all returns the nodes in the order of discovery.
func (g *graph) all() []*node {
	var nodes []*node
	for _, i := range g.order {
		if !slices.Contains(nodes, g.nodes[i]) {
			nodes = append(nodes, g.nodes[i])
		}
	}
	return nodes
}
