package maven

import "slices"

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
