package maven

import (
	"context"
	"fmt"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// maxQuestions bounds the open questions of one graph, each of which costs a traversal.
const maxQuestions = 500

// resolveGraph returns the jars that root needs, provided that they are the same
// whichever way the open questions are answered: all by the rules, each in turn
// the other way, and all the other way.
func resolveGraph(ctx context.Context, l *loader, root *model, excluded []module) ([]wantedJar, error) {
	mixesClassifiers := release.IvyKeepsPlainJar.In(l.system.host.Version)
	var questions []string
	asked := map[string]bool{}
	jars, err := traverse(ctx, l, root, excluded, func(question string) bool {
		if !asked[question] {
			asked[question], questions = true, append(questions, question)
		}
		return false
	}).selectJars(mixesClassifiers)
	if needsJVM(err) {
		return nil, err
	}
	if len(questions) > maxQuestions {
		return nil, diag.Refuse("the order of Ivy's visits may matter in more than %d places", maxQuestions)
	}
	agrees := func(reverse func(string) bool) bool {
		// The loader is new, since it matters who reads a POM first.
		other, otherErr := traverse(ctx, &loader{store: l.store, system: l.system}, root, excluded, reverse).selectJars(mixesClassifiers)
		return !needsJVM(otherErr) && (err == nil) == (otherErr == nil) && slices.EqualFunc(jars, other, wantedJar.equal)
	}
	for _, question := range questions {
		if !agrees(func(q string) bool { return q == question }) {
			return nil, diag.Refuse("the result depends on whether %s", question)
		}
	}
	if len(questions) > 1 && !agrees(func(string) bool { return true }) {
		return nil, diag.Refuse("the result depends on whether %s, among other things", questions[0])
	}
	return jars, err
}

// assume raises an open question, and reports whether this traversal is to answer
// it against the rules.
func (t *traversal) assume(format string, a ...any) bool { return t.reverse(fmt.Sprintf(format, a...)) }
