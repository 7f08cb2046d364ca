package maven

import (
	"slices"
	"strings"
)

// A wantedJar is a file of the result.
type wantedJar struct {
	id
	classifier string
	// optional is true if the module may have no such file.
	optional bool
	// neededBy returns the lines of an error that say why it is wanted.
	neededBy func() string
}

func (j wantedJar) equal(other wantedJar) bool {
	return j.id == other.id && j.classifier == other.classifier && j.optional == other.optional
}

// reached returns the winners that the command line leads to.
func (t *traversal) reached() map[*node]bool {
	reached := map[*node]bool{}
	for queue := []*node{t.root}; len(queue) > 0; queue = queue[1:] {
		for _, edges := range queue[0].edges {
			for _, e := range edges {
				if n := e.to.winner(); !reached[n] {
					reached[n], queue = true, append(queue, n)
				}
			}
		}
	}
	return reached
}

// selectJars returns the jars in stock's order. mixesClassifiers is false for an
// Ivy that cannot be relied on to return several files of one module.
func (t *traversal) selectJars(mixesClassifiers bool) ([]wantedJar, error) {
	if t.err != nil {
		return nil, t.err
	}
	incoming := map[*node][]*edge{}
	for _, e := range t.edges {
		incoming[e.to.winner()] = append(incoming[e.to.winner()], e)
	}
	var jars []wantedJar
	pending := t.reached()
	for _, n := range t.met {
		if n = n.concrete(); !pending[n] || n.withoutJar {
			continue
		}
		delete(pending, n)
		switch {
		case n.model == nil:
			t.handOver("%s wins without being visited", n)
		case t.excludes(n, n.module):
		default:
			t.checkFiles(n, incoming[n])
			if !mixesClassifiers && hasSeveralFiles(incoming[n]) {
				t.handOver("%s is needed with several classifiers", n)
			}
			jars = append(jars, n.jars(incoming[n])...)
		}
	}
	return jars, t.err
}

// jars returns the module's own jar, unless an edge to this very version names
// its files. Then it returns the files that any of the edges name.
func (n *node) jars(edges []*edge) []wantedJar {
	if !slices.ContainsFunc(edges, func(e *edge) bool { return e.to.concrete() == n && len(e.artifacts) > 0 }) {
		if n.model.jar == never {
			return nil
		}
		return []wantedJar{{id: n.id, optional: n.model.jar == perhaps, neededBy: n.neededBy}}
	}
	var jars []wantedJar
	for _, e := range edges {
		for _, a := range e.artifacts {
			if a.isJar && !slices.ContainsFunc(jars, func(j wantedJar) bool { return j.classifier == a.classifier }) {
				jars = append(jars, wantedJar{id: n.id, classifier: a.classifier, neededBy: n.neededBy})
			}
		}
	}
	// Stock's order among these depends on when they were published.
	slices.SortFunc(jars, func(a, b wantedJar) int { return strings.Compare(a.classifier, b.classifier) })
	return jars
}

func hasSeveralFiles(edges []*edge) bool {
	files := map[artifact]bool{}
	for _, e := range edges {
		if len(e.artifacts) == 0 {
			files[mainJar] = true
		}
		for _, a := range e.artifacts {
			files[a] = true
		}
	}
	return len(files) > 1
}
