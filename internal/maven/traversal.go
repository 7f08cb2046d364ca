package maven

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

const (
	// maxNodes bounds the versions in one graph.
	maxNodes = 5000
	// maxManagers bounds the POMs on one path that each have a management of their own.
	maxManagers = 100
)

// A pass says which of a module's dependencies are followed.
type pass int

const (
	compilePass pass = iota + 1
	runtimePass
)

// A node is one version of a module, or a range of versions, that is asked for.
type node struct {
	id
	// model is nil until the node has been chosen.
	model *model
	// dependents are the edges that name this very version.
	dependents []*edge
	// edges are its own dependencies, by module.
	edges map[module][]*edge
	// lostTo is the version that beat it, and resolvedTo the one that a range stands for.
	lostTo, resolvedTo *node

	// expanded is the last pass that has begun, and expandedAt the time of the first.
	expanded   pass
	expandedAt int
	// active is true while it is on the path.
	active bool
	// wantsRuntime is true if the runtime pass is due at its next visit.
	wantsRuntime bool
	// visitedAtRuntime is true if that pass was due at a visit. A version that then
	// beats it gets runtimeFirst, and skips the compile pass.
	visitedAtRuntime, runtimeFirst bool
	// wantsDependencies is true if a version that it beat was asked for with them.
	wantsDependencies bool
	// cutOff is true if it has been visited by an edge that excludes *:*.
	cutOff bool
	// isPackage is true if its first visit came from the command line.
	isPackage bool
	// withoutJar is true if only its dependencies are wanted.
	withoutJar bool
}

// concrete returns the version that a range was resolved to, or else n.
func (n *node) concrete() *node {
	if n.resolvedTo != nil {
		return n.resolvedTo
	}
	return n
}

// winner returns the node that stands for n now.
func (n *node) winner() *node {
	for n = n.concrete(); n.lostTo != nil; {
		n = n.lostTo.concrete()
	}
	return n
}

// neededBy returns the lines of an error that say how the node was reached.
func (n *node) neededBy() string {
	var text strings.Builder
	for n = n.dependents[0].from; len(n.dependents) > 0; n = n.dependents[0].from {
		text.WriteString("\n    needed by " + n.String())
	}
	return text.String() + "\n    named in --packages"
}

// An edge is a dependency as the path to its dependent makes it.
type edge struct {
	*dependency
	from, to *node
	// manager is the POM that has replaced the declared version, or nil.
	manager *node
}

// A traversal is the state of the one walk through a graph.
type traversal struct {
	loader     *loader
	exclusions *exclusions
	root       *node
	nodes      map[id]*node
	choices    map[module]*choice
	edges      []*edge
	// met lists the nodes in the order in which they were met, with repeats.
	met []*node
	// managers are the nodes on the path that have a management, outermost first.
	managers []*node
	// time counts the passes that have begun.
	time int
	// hasCycle is true if an edge has led back to the path.
	hasCycle bool
	// reverse says which open questions are answered against the rules.
	reverse func(question string) bool
	// err ends the traversal.
	err error
}

// traverse chooses the versions for the packages in root.
func traverse(ctx context.Context, l *loader, root *model, excluded []module, reverse func(question string) bool) *traversal {
	t := &traversal{
		loader: l, exclusions: newExclusions(excluded), root: &node{model: root},
		nodes: map[id]*node{}, choices: map[module]*choice{}, reverse: reverse,
	}
	edges := t.declare(t.root, runtimePass)
	for _, e := range edges {
		c := t.choice(e.module)
		c.packages = append(c.packages, e.to)
	}
	t.follow(ctx, edges, runtimePass)
	t.checkResult()
	return t
}

func (t *traversal) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *traversal) node(i id) *node {
	if t.nodes[i] == nil {
		if t.nodes[i] = (&node{id: i}); len(t.nodes) > maxNodes {
			t.fail(diag.Refuse("the graph has more than %d modules", maxNodes))
		}
	}
	return t.nodes[i].concrete()
}

// expand runs one pass over a node's dependencies, unless that has been done.
func (t *traversal) expand(ctx context.Context, n *node, p pass) {
	if n.expanded >= p || t.err != nil {
		return
	}
	first, wasActive := n.expanded == 0, n.active
	if t.time++; first {
		n.expandedAt = t.time
	}
	n.expanded, n.active = p, true
	defer func() { n.active = wasActive }()

	edges := t.declare(n, p)
	defer t.pin(n, edges, first)()
	defer t.addManager(n)()
	if first && p == runtimePass {
		for _, e := range edges {
			e.to.wantsRuntime = true
		}
		t.follow(ctx, slices.DeleteFunc(slices.Clone(edges), func(e *edge) bool { return !e.compile }), compilePass)
	}
	t.follow(ctx, edges, p)
}

// declare returns a node's edges for a pass. All of them are known as paths to
// their modules before the first is followed.
func (t *traversal) declare(n *node, p pass) []*edge {
	var edges []*edge
	for _, d := range n.model.dependencies {
		if !d.isNeeded() || t.excludes(n, d.module) {
			continue
		}
		e := &edge{dependency: d, from: n}
		var i id
		i, e.manager = t.managed(d.id)
		t.checkReadmitted(e)
		if d.compile || p == runtimePass {
			e.to = t.node(i)
			edges = append(edges, e)
		}
	}
	if n.edges == nil {
		n.edges = map[module][]*edge{}
	}
	for _, e := range edges {
		n.edges[e.module] = append(n.edges[e.module], e)
		e.to.dependents = append(e.to.dependents, e)
		t.exclusions.add(e.exclusions)
		c := t.choice(e.module)
		c.edges, c.plain = append(c.edges, e), c.plain && e.isPlain()
	}
	t.edges = append(t.edges, edges...)
	return edges
}

// follow lists the nodes that edges lead to, and then visits each in turn.
func (t *traversal) follow(ctx context.Context, edges []*edge, p pass) {
	for _, e := range edges {
		n := e.to.concrete()
		t.met, n.wantsRuntime = append(t.met, n), n.wantsRuntime || p == runtimePass
	}
	for _, e := range edges {
		if t.err != nil {
			return
		}
		t.visit(ctx, e, p)
	}
}

func (t *traversal) visit(ctx context.Context, e *edge, p pass) {
	if e.relocation {
		p = e.from.expanded
	}
	n := t.choose(ctx, e)
	if t.err != nil {
		return
	}
	lost, transitive := n != e.to.concrete(), t.isTransitive(e)
	n.withoutJar = n.withoutJar && e.from == t.root
	if n.active {
		// Only an edge to the very version goes round again.
		if t.checkCycle(n); lost != t.assume("the cycle through %s is followed", n) {
			return
		}
	}
	if lost {
		// A winner that has not been loaded has its own turn to come.
		wanted := n.model != nil && transitive && e.from != t.root
		if wanted && (!n.cutOff || n.expanded > 0 || !t.assume("%s stays without its dependencies", n)) {
			t.descend(ctx, n, p)
		}
		return
	}
	if t.load(ctx, n, e); t.err != nil {
		return
	}
	n.isPackage = n.isPackage || e.from == t.root && n.expanded == 0
	if e.from == t.root && t.choice(e.module).firstFrom == t.root && t.node(e.siblings()[0].id) != n && n.expanded == 0 {
		// Stock loses the jar when a later --packages entry beats an earlier one, until a POM asks for it.
		n.withoutJar = true
	}
	n.visitedAtRuntime = n.visitedAtRuntime || n.wantsRuntime
	if transitive || n.wantsDependencies {
		t.descend(ctx, n, p)
	} else {
		n.cutOff, n.wantsRuntime = true, false
	}
}

func (t *traversal) descend(ctx context.Context, n *node, p pass) {
	other := p == compilePass && t.assumeOtherPass(n)
	if !n.runtimeFirst || other {
		t.expand(ctx, n, p)
	}
	if (n.runtimeFirst || n.wantsRuntime) != other {
		t.expand(ctx, n, runtimePass)
	}
}

// load gives a node its model. A jar that was published without a POM will do.
func (t *traversal) load(ctx context.Context, n *node, e *edge) {
	if n.model != nil {
		return
	}
	r, err := t.loader.load(ctx, n.id)
	if noPOM, ok := err.(*notFound); ok && !floats(n.version) { //nolint:errorlint // A wrapped one is about a parent or a BOM.
		r.model, err = t.loader.store.jarWithoutPOM(ctx, n.id, e.artifacts, noPOM)
	}
	if err != nil && !needsJVM(err) {
		err = fmt.Errorf("unresolved dependency: %s: %w%s", n.ivy(), err, n.neededBy())
	}
	n.model = r.model
	t.fail(err)
}

// addManager puts a node's management on the path, and returns the function that
// takes it off.
func (t *traversal) addManager(n *node) (remove func()) {
	outer, own := t.managers, n.model.management
	if own != nil && !slices.ContainsFunc(outer, func(m *node) bool { return m.model.management == own }) {
		if t.managers = append(outer, n); len(t.managers) > maxManagers {
			t.fail(diag.Refuse("more than %d POMs above %s manage its dependencies", maxManagers, n))
		}
	}
	return func() { t.managers = outer }
}

// managed applies the management of the outermost POM on the path that has a
// version for the module, and returns that POM too.
func (t *traversal) managed(i id) (id, *node) {
	for _, manager := range t.managers {
		if version := manager.model.management.version(i.module); version != "" {
			return id{i.module, version}, manager
		}
	}
	return i, nil
}
