package packages

import (
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestHardGraphs(t *testing.T) {
	stock := newOracle(t, lab.Newest())
	for name, s := range hardGraphs {
		if difference, _ := stock.judge(t, s); difference != "" {
			t.Errorf("%s:\n%s", name, difference)
		}
	}
}

// hardGraphs are the smallest forms of generated graphs that simpler rules get wrong.
// Each must give stock's jars, or be left to Ivy.
var hardGraphs = map[string]sketch{
	"a module is cut off and then wanted at run time": {
		"packages":            {"g:m0:1.5-rc1"},
		"g:m0:1.5-rc1 needs":  {"g:m7:1.5-rc1 scope=runtime", "g:m4:1.5-rc1", "g:m2:1.0"},
		"g:m0:1.5-rc1 parent": {"g:p0:1"},
		"g:m2:1.0 needs":      {"g:m3:1.0 scope=runtime"},
		"g:m3:2.0 needs":      {"g:m4:1.5-rc1", "g:m7:2.0"},
		"g:m4:1.5-rc1 needs":  {"g:m6:2.0"},
		"g:m4:1.5-rc1 parent": {"g:p0:1"},
		"g:p0:1 manages":      {"g:m4:1.5-rc1 -*:*", "g:m3:2.0", "g:m6:1.5-rc1 scope=runtime"},
	},
	"a repeat names the jar of a relocated module": {
		"packages":           {"g:m0:1.0"},
		"g:m0:1.0 manages":   {"g:m4:2.0"},
		"g:m0:1.0 needs":     {"g:m1:1.0"},
		"g:m1:1.0 needs":     {"g:m2:1.5-rc1"},
		"g:m2:1.5-rc1 needs": {"g:m4:1.0", "g:m4:1.0", "g:m4:2.0"},
		"g:m4:2.0 relocated": {"g:m5:1.5-rc1"},
	},
	"an inner pin is also a package": {
		"packages":           {"g:m0:1.5-rc1", "g:m6:2.0"},
		"g:m0:1.5-rc1 needs": {"g:m3:2.0", "g:m6:1.0"},
		"g:m3:2.0 needs":     {"g:m5:1.0", "g:m6:2.0"},
		"g:m5:1.0 needs":     {"g:m6:1.5-rc1"},
	},
	"an inner pin is the current version": {
		"packages":       {"g:m0:2.0"},
		"g:m0:2.0 needs": {"g:m2:1.0", "g:m1:1.0"},
		"g:m1:1.0 needs": {"g:m3:2.0", "g:m8:2.0"},
		"g:m2:1.0 needs": {"g:m3:1.0"},
		"g:m3:1.0 needs": {"g:m8:1.0"},
		"g:m3:2.0 needs": {"g:m7:2.0", "g:m8:1.0"},
		"g:m7:2.0 needs": {"g:m8:2.0"},
	},
	"a POM asks between two packages of one module": {
		"packages":       {"g:m9:1.5-rc1", "g:m1:2.0", "g:m9:2.0"},
		"g:m1:2.0 needs": {"g:m9:1.5-rc1"},
	},
	"a POM asks after two packages of one module": {
		"packages":       {"g:m9:1.5-rc1", "g:m9:2.0", "g:m1:2.0"},
		"g:m1:2.0 needs": {"g:m9:1.0"},
	},
	"a range beneath an exclusion comes before its version": {
		"packages":           {"g:m0:1.0"},
		"g:m0:1.0 needs":     {"g:m2:1.0 -g:m10", "g:m3:2.0"},
		"g:m2:1.0 needs":     {"g:m4:1.+", "g:m3:2.0"},
		"g:m3:2.0 needs":     {"g:m4:1.5-rc1"},
		"g:m4:1.5-rc1 needs": {"g:m10:1.5-rc1"},
	},
	"a range and a version in --packages": {
		"packages": {"g:m5:1.+", "g:m5:2.0"},
	},
	"a repeated range takes a classifier": {
		"packages":       {"g:m0:1.0"},
		"g:m0:1.0 needs": {"g:m5:2.0", "g:m7:2.0", "g:m7:latest.release"},
		"g:m5:2.0 needs": {"g:m7:1.0 classifier=linux"},
	},
	"a repeat excludes everything": {
		"packages":           {"g:m0:2.0"},
		"g:m0:2.0 manages":   {"g:m9:1.5-rc1"},
		"g:m0:2.0 needs":     {"g:m7:2.0"},
		"g:m7:2.0 needs":     {"g:m9:2.0", "g:m9:1.5-rc1 -*:*"},
		"g:m9:1.5-rc1 needs": {"g:m10:1.5-rc1"},
	},
	"a cycle through a loser": {
		"packages":           {"g:m0:1.5-rc1"},
		"g:m0:1.5-rc1 needs": {"g:m3:1.5-rc1"},
		"g:m3:1.5-rc1 needs": {"g:m6:2.0", "g:m8:2.0"},
		"g:m6:2.0 needs":     {"g:m3:1.0", "g:m11:1.0"},
		"g:m8:2.0 needs":     {"g:m11:2.0"},
	},
	"a repeat meets a module that excludes itself": {
		"packages":       {"g:m0:1.0"},
		"g:m0:1.0 needs": {"g:m8:1.0"},
		"g:m8:1.0 needs": {"g:m10:1.5-rc1 -g:m10 -*:*", "g:m9:2.0"},
		"g:m9:2.0 needs": {"g:m10:2.0", "g:m10:1.5-rc1 scope=runtime"},
	},
	"two POMs repeat one module": {
		"packages":       {"g:m0:1.0"},
		"g:m0:1.0 needs": {"g:m8:2.0", "g:m6:2.0"},
		"g:m6:2.0 needs": {"g:m9:2.0", "g:m9:1.0"},
		"g:m8:2.0 needs": {"g:m9:1.0", "g:m9:1.5-rc1"},
	},
	"a range and a third version beneath a pin": {
		"packages":           {"g:m3:1.0"},
		"g:m3:1.0 needs":     {"g:m5:1.+", "g:m9:2.0"},
		"g:m5:1.5-rc1 needs": {"g:m8:1.0", "g:m6:[1.0,2.0)"},
		"g:m6:1.5-rc1 needs": {"g:m9:1.0"},
		"g:m8:1.0 needs":     {"g:m9:[1.0,)"},
	},
	"a third version beneath two pins of one POM": {
		"packages":           {"g:m0:1.0"},
		"g:m0:1.0 needs":     {"g:m4:1.5-rc1", "g:m7:1.0", "g:m7:2.0"},
		"g:m4:1.5-rc1 needs": {"g:m7:1.5-rc1"},
	},
	"a second pin comes at run time": {
		"packages":           {"g:m0:1.5-rc1"},
		"g:m0:1.5-rc1 needs": {"g:m9:1.0 scope=runtime", "g:m9:1.5-rc1", "g:m3:1.0"},
		"g:m3:1.0 needs":     {"g:m9:2.0"},
	},
	"a package repeats a version that is current already": {
		"packages":           {"g:m0:2.0", "g:m8:1.5-rc1"},
		"g:m0:2.0 needs":     {"g:m4:2.0"},
		"g:m4:2.0 needs":     {"g:m9:2.0"},
		"g:m8:1.5-rc1 needs": {"g:m9:2.0", "g:m9:1.0"},
	},
	"a package repeats a module that is a newer package": {
		"packages":       {"g:m9:2.0", "g:m8:2.0"},
		"g:m8:2.0 needs": {"g:m9:1.0", "g:m9:1.5-rc1"},
	},
	"a repeat comes through a relocation": {
		"packages":           {"g:m1:2.0"},
		"g:m1:2.0 needs":     {"g:m2:1.0", "g:m2:1.5-rc1"},
		"g:m2:1.0 needs":     {"g:m3:1.0"},
		"g:m2:1.5-rc1 needs": {"g:m3:1.5-rc1", "g:m4:1.5-rc1 type=test-jar"},
		"g:m3:1.0 relocated": {"g:m3:1.5-rc1"},
		"g:m3:1.5-rc1 needs": {"g:m4:1.5-rc1", "g:m4:1.5-rc1 optional=true"},
	},
	"a repeat beneath a pin": {
		"packages":       {"g:m2:1.0", "g:m2:2.0"},
		"g:m2:2.0 needs": {"g:m4:1.0", "g:m5:1.0"},
		"g:m4:1.0 needs": {"g:m5:1.0", "g:m5:2.0"},
	},
	"an inner pin beats a runtime pin": {
		"packages":           {"g:m0:1.5-rc1", "g:m1:1.5-rc1"},
		"g:m0:1.5-rc1 needs": {"g:m3:1.5-rc1 scope=runtime", "g:m1:1.5-rc1"},
		"g:m1:1.5-rc1 needs": {"g:m2:2.0", "g:m3:2.0"},
		"g:m2:2.0 needs":     {"g:m3:1.5-rc1"},
	},
	"a managed version loses without being declared": {
		"packages":             {"g:m0:2.0"},
		"g:m0:2.0 needs":       {"g:m4:1.5-rc1", "g:m1:1.5-rc1"},
		"g:m1:1.5-rc1 needs":   {"g:m9:2.0"},
		"g:m4:1.5-rc1 needs":   {"g:m5:2.0"},
		"g:m4:1.5-rc1 parent":  {"g:p0:1"},
		"g:m5:2.0 needs":       {"g:m7:1.5-rc1"},
		"g:m7:1.5-rc1 manages": {"g:m9:2.0"},
		"g:m7:1.5-rc1 parent":  {"g:p0:1"},
		"g:p0:1 needs":         {"g:m9:1.5-rc1"},
	},
}
