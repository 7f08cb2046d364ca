package packages

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first generated graph")
	graphs    = flag.Uint64("graphs", 500, "how many graphs to generate")
	repeats   = flag.Int("repeats", 10, "the percentage of graphs whose lists may name a module twice")
)

func TestGeneratedGraphs(t *testing.T) {
	lab.Spark(t, lab.Newest())
	var queries []query
	for seed := *firstSeed; seed < *firstSeed+*graphs; seed++ {
		queries = append(queries, generate(t, seed))
	}
	// The releases ship one version of Ivy, so an older one gets a sample.
	for _, version := range lab.Ends() {
		t.Run(version, func(t *testing.T) {
			sample := queries
			if version != lab.Newest() {
				sample = queries[:min(60, len(queries))]
			}
			leftToIvy := compare(t, version, sample)
			t.Logf("%d of %d graphs were left to Ivy", leftToIvy, len(sample))
			if leftToIvy > 8+len(sample)*(15+*repeats/2)/100 {
				t.Error("that is too many")
			}
		})
	}
}

// A generator makes a few modules in a few versions, so that conflicts are many.
type generator struct {
	*rand.Rand
	modules int
	// Each graph has some of the rarer features, which would hide each other.
	ranges, cycles, classifiers, parents, repeats bool
	// runtime makes that scope common, as in the POMs that Gradle writes.
	runtime bool
}

var versions = []string{"1.0", "1.5-rc1", "2.0"}

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

// module picks one after the given one, unless it is time for a cycle.
func (g generator) module(after int) string {
	if g.cycles && g.chance(8) {
		after = -1
	}
	return fmt.Sprint("g:m", after+1+g.IntN(g.modules-after-1))
}

func (g generator) version() string {
	if g.ranges && g.chance(20) {
		return g.pick("[1.0,2.0)", "1.+", "(,1.0]", "[1.0,)", "latest.release")
	}
	return g.pick(versions...)
}

func (g generator) dependencies(after, most int, inParent bool) []string {
	var list []string
	for range g.IntN(most + 1) {
		d := g.module(after) + ":"
		if inParent && g.chance(50) {
			d += "${v}"
		} else {
			d += g.version()
		}
		if g.runtime && g.chance(25) {
			d += " scope=runtime"
		} else if g.chance(35) {
			d += " " + g.pick("scope=runtime", "scope=runtime", "scope=runtime", "scope=test", "scope=provided", "optional=true")
		}
		if g.classifiers && g.chance(20) {
			d += " " + g.pick("classifier=linux", "type=test-jar", "type=pom")
		}
		for g.chance(20) {
			d += " -" + g.pick(g.module(after), g.module(after), g.module(after), g.module(after), "*:*")
		}
		list = g.add(list, d)
	}
	return list
}

// add appends a coordinate, unless it would repeat a module. Maven warns of a
// POM that does, so few do.
func (g generator) add(list []string, coordinate string) []string {
	module := strings.Join(strings.Split(coordinate, ":")[:2], ":") + ":"
	if !g.repeats && slices.ContainsFunc(list, func(other string) bool { return strings.HasPrefix(other, module) }) {
		return list
	}
	return append(list, coordinate)
}

func generate(t *testing.T, seed uint64) query {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.modules = 6 + g.IntN(7)
	g.ranges, g.cycles, g.classifiers, g.parents = g.chance(30), g.chance(20), g.chance(25), g.chance(50)
	g.repeats, g.runtime = g.chance(*repeats), g.chance(30)
	r := lab.NewRepository(t, t.TempDir())
	r.POM("g:bom:1", pom, managed(g.dependencies(2, 3, false)...))
	for _, name := range []string{"g:p0:1", "g:p1:1"} {
		r.POM(name, pom, properties("v="+g.pick(versions...)), managed(g.dependencies(2, 3, true)...),
			needs(g.dependencies(g.modules-3, 1, true)...))
	}
	for m := range g.modules {
		for _, version := range versions {
			coordinate := fmt.Sprintf("g:m%d:%s", m, version)
			r.Add(coordinate, g.elements(m)...)
			if g.classifiers {
				r.Jar(coordinate, "linux")
				r.Jar(coordinate, "tests")
			}
		}
	}
	packages := []string{"g:m0:" + g.version()}
	for g.chance(65) {
		packages = g.add(packages, g.module(0)+":"+g.version())
	}
	for i, p := range packages {
		// The comma of a range would split the list.
		if strings.Contains(p, ",") {
			packages[i] = p[:strings.LastIndex(p, ":")] + ":1.+"
		}
	}
	q := query{name: fmt.Sprint("seed", seed), packages: strings.Join(packages, ","), repositories: "file:" + r.Dir, generated: true}
	if g.chance(15) {
		q.exclusions = g.module(1)
	}
	return q
}

func (g generator) elements(m int) []string {
	if m == g.modules-1 {
		return nil
	}
	if g.chance(3) {
		return []string{relocated(g.module(m) + ":" + g.pick(versions...))}
	}
	elements := []string{needs(g.dependencies(m, 5, false)...)}
	var management []string
	if g.chance(25) {
		management = g.dependencies(m, 2, false)
	}
	if g.parents && g.chance(15) {
		management = append(management, "g:bom:1 scope=import type=pom")
	}
	if g.parents && g.chance(40) {
		elements = append(elements, parent(g.pick("g:p0:1", "g:p1:1")), properties("v="+g.pick(versions...)))
	}
	return append(elements, managed(management...))
}
