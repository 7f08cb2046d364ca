package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

const sample = "./testdata/conformance/sample"

func TestEachTestRunsOnce(t *testing.T) {
	lab.Need(t, "go", "install Go")
	core, rest := split([]string{sample}, map[string][]string{"sample": {`TestCluster/jobs/(Java|R)/4\.3`, "TestCluster/one_more", "Test(Quick|Needy)"}})
	leaves := func(s suite) (names []string) {
		r := s.run(time.Minute)
		if r.failure != "" {
			t.Fatal(r.failure)
		}
		for _, e := range slices.Concat(r.passed, r.skipped) {
			if e.Test != "TestCluster" && e.Test != "TestCluster/jobs" {
				names = append(names, strings.TrimPrefix(e.Test, "TestCluster/"))
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	if got := leaves(core[1]); !slices.Equal(got, []string{"TestNeedy", "TestQuick", "jobs/Java/4.3", "one_more"}) {
		t.Errorf("the core has %q", got)
	}
	if got := leaves(rest[0]); !slices.Equal(got, []string{"TestFails", "TestQuicker", "jobs/Java/3.5", "jobs/Java/4.3.1", "jobs/Python/4.3"}) {
		t.Errorf("the rest has %q", got)
	}
}

func TestWhatIsReported(t *testing.T) {
	lab.Need(t, "go", "install Go")
	core, _ := split([]string{sample}, map[string][]string{"sample": {"TestCluster/renamed", "TestNeedy/beneath"}})
	if r := core[1].run(time.Minute); strings.Count(r.failure, "\n") != 1 || !strings.Contains(r.failure, "TestCluster/renamed") || !slices.Equal(r.skips, []string{"missing zsh: install zsh"}) {
		t.Errorf("a path that names no test, and a skip: %+v", r)
	}
	for how, timeout := range map[string]time.Duration{"error": time.Minute, "exit": time.Minute, "hang": 3 * time.Second} {
		t.Setenv("SAMPLE_FAILURE", how)
		r := suite{packages: []string{sample}}.run(timeout)
		if !strings.Contains(r.failure, "last words") || strings.Contains(r.failure, "chatter") || !strings.HasSuffix(r.summary(), "never ended: TestFails") {
			t.Errorf("%s: %s%s", how, r.failure, r.summary())
		}
	}
}

func TestNewPackagesAreRun(t *testing.T) {
	core, rest := split([]string{"m", "m/conformance/new", "m/conformance/yarn", "m/internal/new"}, nil)
	if len(core) != 1 || !slices.Equal(core[0].packages, []string{"m", "m/internal/new"}) || len(rest) != 2 || rest[1].name != "new" || rest[1].flags != nil {
		t.Errorf("the core is %+v, and the rest %+v", core, rest)
	}
}
