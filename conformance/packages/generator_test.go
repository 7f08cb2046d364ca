package packages

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A sketch is a graph in a form that can be printed and made smaller. Each list
// holds dependencies as lab.Dependencies takes them, or one value. The keys are
// "packages", "exclusions", and a POM's coordinate followed by "needs", "manages",
// "parent", "v" for that property, or "relocated".
type sketch map[string][]string

func (s sketch) String() string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if len(s[key]) > 0 {
			fmt.Fprintf(&text, "%s: %s\n", key, strings.Join(s[key], " | "))
		}
	}
	return text.String()
}

// elements returns the content of one POM.
func (s sketch) elements(coordinate string) string {
	xml := managed(s[coordinate+" manages"]...) + needs(s[coordinate+" needs"]...)
	for _, p := range s[coordinate+" parent"] {
		xml += parent(p)
	}
	for _, v := range s[coordinate+" v"] {
		xml += properties("v=" + v)
	}
	for _, to := range s[coordinate+" relocated"] {
		xml += relocated(to)
	}
	return xml
}

// coordinates returns the POMs: a BOM, two parents, and every version of each
// module that the sketch names.
func (s sketch) coordinates() []string {
	list, text := []string{"g:bom:1", "g:p0:1", "g:p1:1"}, s.String()
	for m := range maxModules {
		for _, version := range versions {
			if module := fmt.Sprintf("g:m%d:", m); strings.Contains(text, module) {
				list = append(list, module+version)
			}
		}
	}
	return list
}

func (s sketch) publish(r *lab.Repository) {
	text := s.String()
	for _, coordinate := range s.coordinates() {
		if !strings.HasPrefix(coordinate, "g:m") {
			r.POM(coordinate, pom, s.elements(coordinate))
			continue
		}
		r.Add(coordinate, s.elements(coordinate))
		if strings.Contains(text, "classifier=") || strings.Contains(text, "test-jar") {
			r.Jar(coordinate, "linux")
			r.Jar(coordinate, "tests")
		}
	}
}

// shrink removes entries, and words of entries, for as long as the sketch still fails.
func (s sketch) shrink(fails func(sketch) bool) sketch {
	try := func(key string, list []string) {
		smaller := maps.Clone(s)
		if smaller[key] = list; len(smaller["packages"]) > 0 && fails(smaller) {
			s = smaller
		}
	}
	for before := ""; before != s.String(); {
		before = s.String()
		for _, key := range slices.Sorted(maps.Keys(s)) {
			if len(s[key]) > 1 {
				try(key, nil)
			}
			for i := len(s[key]) - 1; i >= 0; i-- {
				words := strings.Fields(s[key][i])
				size := len(s[key])
				try(key, slices.Delete(slices.Clone(s[key]), i, i+1))
				for w := len(words) - 1; w > 0 && len(s[key]) == size; w-- {
					list := slices.Clone(s[key])
					list[i] = strings.Join(slices.Delete(strings.Fields(list[i]), w, w+1), " ")
					try(key, list)
				}
			}
		}
	}
	return s
}

const maxModules = 12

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

// add appends a coordinate, unless it would repeat a module where that is not wanted.
func (g generator) add(list []string, coordinate string) []string {
	module := strings.Join(strings.Split(coordinate, ":")[:2], ":") + ":"
	if !g.repeats && slices.ContainsFunc(list, func(other string) bool { return strings.HasPrefix(other, module) }) {
		return list
	}
	return append(list, coordinate)
}

// generate makes a graph. Repeats is the percentage of graphs whose lists may name a module twice.
func generate(seed uint64, repeats int) sketch {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.modules = 6 + g.IntN(maxModules-5)
	g.ranges, g.cycles, g.classifiers, g.parents = g.chance(30), g.chance(20), g.chance(25), g.chance(50)
	g.repeats, g.runtime = g.chance(repeats), g.chance(30)
	s := sketch{"g:bom:1 manages": g.dependencies(2, 3, false)}
	for _, p := range []string{"g:p0:1", "g:p1:1"} {
		s[p+" v"], s[p+" manages"], s[p+" needs"] = []string{g.pick(versions...)}, g.dependencies(2, 3, true), g.dependencies(g.modules-3, 1, true)
	}
	for m := range g.modules - 1 {
		for _, version := range versions {
			g.describe(s, m, fmt.Sprintf("g:m%d:%s", m, version))
		}
	}
	packages := []string{"g:m0:" + g.version()}
	for g.chance(65) {
		packages = g.add(packages, g.module(0)+":"+g.version())
	}
	for _, p := range packages {
		// The comma of a range would split the list.
		if strings.Contains(p, ",") {
			p = p[:strings.LastIndex(p, ":")] + ":1.+"
		}
		s["packages"] = append(s["packages"], p)
	}
	if g.chance(15) {
		s["exclusions"] = []string{g.module(1)}
	}
	return s
}

func (g generator) describe(s sketch, m int, coordinate string) {
	if g.chance(3) {
		s[coordinate+" relocated"] = []string{g.module(m) + ":" + g.pick(versions...)}
		return
	}
	s[coordinate+" needs"] = g.dependencies(m, 5, false)
	if g.chance(25) {
		s[coordinate+" manages"] = g.dependencies(m, 2, false)
	}
	if g.parents && g.chance(15) {
		s[coordinate+" manages"] = append(s[coordinate+" manages"], "g:bom:1 scope=import type=pom")
	}
	if g.parents && g.chance(40) {
		s[coordinate+" parent"], s[coordinate+" v"] = []string{g.pick("g:p0:1", "g:p1:1")}, []string{g.pick(versions...)}
	}
}
