package maven

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// Memory stands in for time here, since it does not depend on the machine's load.
func TestChildrenShareTheirParentsManagement(t *testing.T) {
	allocated := func(managed int) uint64 {
		f := newFixture(t)
		f.host.Vars[defaultRepositoryVariable] = "file:" + f.Dir
		var libraries []string
		for i := range managed {
			libraries = append(libraries, fmt.Sprintf("g:lib%d:1", i))
		}
		management := "<dependencyManagement>" + lab.Dependencies(libraries...) + "</dependencyManagement>"
		f.POM("g:parent:1", management)
		f.POM("g:bom:1", management)
		for _, library := range libraries[:100] {
			f.Add(library, "<parent>"+lab.Identity("g:parent:1")+"</parent>", lab.Dependencies("g:lib0"),
				"<dependencyManagement>"+lab.Dependencies("g:bom:1 scope=import")+"</dependencyManagement>")
		}
		f.Add("g:a:1", lab.Dependencies(libraries[:100]...))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if jars, err := f.resolve(); err != nil || len(jars) != 101 {
			t.Fatalf("%d jars, %v", len(jars), err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// Parsing an entry takes a few KB. A copy for each child would take tens more.
	if perEntry := (allocated(2100) - allocated(100)) / 2000; perEntry > 15_000 {
		t.Errorf("%d bytes for each managed entry", perEntry)
	}
}
