package maven

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A wantedJar is a file to fetch.
type wantedJar struct {
	id
	classifier string
	// optional is true if the result is complete without it.
	optional bool
	neededBy string
}

// harvest returns the jars of the nodes that have survived the walk.
func (g *graph) harvest(mixesClassifiers bool) ([]wantedJar, error) {
	nodes := g.all()
	var problems []error
	for _, n := range nodes {
		if n.problem != nil {
			problems = append(problems, fmt.Errorf("unresolved dependency: %s: %w%s", n.asked.ivy(), n.problem, n.neededBy()))
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	g.dropOrphans(nodes)
	var jars []wantedJar
	for _, n := range nodes {
		if g.evicted(n) {
			continue
		}
		if n.model == nil {
			return nil, unsupported("the version of %s cannot be settled", n.asked)
		}
		if g.excludes(n, n.asked.module) {
			continue
		}
		if !mixesClassifiers && len(n.own.artifacts) > 1 {
			return nil, unsupported("%s is needed with several classifiers, on which Ivy's releases disagree", n.id())
		}
		jars = append(jars, n.jars()...)
	}
	return jars, nil
}

// jars returns the files that dependents name, or else the module's own jar.
func (n *node) jars() []wantedJar {
	var jars []wantedJar
	add := func(a artifact, optional bool) {
		if a.isJar && !slices.ContainsFunc(jars, func(j wantedJar) bool { return j.classifier == a.classifier }) {
			jars = append(jars, wantedJar{n.id(), a.classifier, optional, n.neededBy()})
		}
	}
	if len(n.own.artifacts) == 0 {
		asked := n.model.bare || (n.own.parts|n.inherited.parts)&ownJar != 0
		add(artifact{isJar: asked && n.model.jar != never}, n.model.jar == perhaps)
		return jars
	}
	for _, a := range n.own.artifacts {
		add(a, false)
	}
	for _, a := range n.inherited.artifacts {
		add(a, true)
	}
	// Ivy's order here depends on the time at which the POM was published.
	slices.SortFunc(jars, func(a, b wantedJar) int { return cmp.Compare(a.classifier, b.classifier) })
	return jars
}

// dropOrphans evicts what only losers need, in one pass from dependents to
// dependencies. Ivy orders that pass by the versions that POMs declare, so an
// orphan whose version was managed may be judged too early, and stay.
func (g *graph) dropOrphans(nodes []*node) {
	versions := map[module][]*node{}
	var sorted []*node
	for _, n := range slices.Backward(nodes) {
		if n.model != nil {
			versions[n.asked.module] = append(versions[n.asked.module], n)
		} else {
			sorted = append(sorted, n)
		}
	}
	seen := map[*node]bool{}
	var place func(*node)
	place = func(n *node) {
		if n.model == nil || seen[n] {
			return
		}
		seen[n] = true
		for _, d := range n.model.dependencies {
			if i := slices.IndexFunc(versions[d.module], func(o *node) bool { return fits(d.version, o.id().version) }); i >= 0 {
				place(versions[d.module][i])
			}
		}
		sorted = append(sorted, n)
	}
	for _, n := range nodes {
		place(n)
	}
	for _, n := range slices.Backward(sorted) {
		needed := false
		for i := range n.callers {
			needed = needed || !g.evicted(g.nodes[i])
		}
		n.orphaned = !needed
	}
}
