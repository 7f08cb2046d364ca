package warm

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/java/manifest"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// writeJar gives it a licence, a manifest with those links, and empty files.
func writeJar(t *testing.T, path string, links, names []string) {
	files := map[string]string{manifest.Path: "Class-Path: " + strings.Join(links, "\r\n  ") + "\r\n\r\n", "META-INF/LICENSE": "", "org/": ""}
	for _, name := range names {
		files[name] = ""
	}
	lab.WriteFile(t, path, lab.Zip(t, files))
}

func TestLaunchHasTheJarWithMostClassesFirst(t *testing.T) {
	l := newLaunch(t)
	for name, classes := range map[string][]string{"a": {"A.class"}, "b": {"B.class", "C.class"}, "c": {"Unused.class"}} {
		writeJar(t, l.Host.Abs("jars/"+name+".jar"), nil, classes)
	}
	_, err := record(t, l, "A\nB\nC\n")
	lab.Must(t, err)
	want := ".jar:" + l.Host.Abs("jars/b.jar") + ":" + l.Host.Abs("jars/a.jar") + ":jars/*:"
	if got := Apply(l).Args; !strings.Contains(got[slices.Index(got, "-cp")+1], want) {
		t.Errorf("got %q, want a class path with %q", got, want)
	}
}

// A class loader searches the jars that a manifest names right after that jar, and each jar once.
func TestFrontJarsChangeNoLookup(t *testing.T) {
	random, moved := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		host := &env.Host{Dir: t.TempDir()}
		names, links, record := map[string][]string{}, map[string][]string{}, ""
		for i := range 12 {
			jar := fmt.Sprint(i, ".jar")
			for range random.IntN(4) {
				prefix := []string{"", "META-INF/versions/9/", "META-INF/services/"}[random.IntN(3)]
				names[jar] = append(names[jar], fmt.Sprint(prefix, random.IntN(20), ".class"))
			}
			if random.IntN(6) == 0 {
				links[jar] = []string{"absent.jar", fmt.Sprint(random.IntN(12), ".jar")}
			}
			record += fmt.Sprintln(random.IntN(20))
			writeJar(t, host.Abs(jar), links[jar], names[jar])
		}
		lookups := func(entries []string) string {
			found, seen := map[string][]string{}, map[string]bool{}
			var search func(jars []string)
			search = func(jars []string) {
				for _, path := range jars {
					if jar := filepath.Base(path); !seen[jar] {
						seen[jar] = true
						for _, name := range names[jar] {
							name = strings.TrimPrefix(name, "META-INF/versions/9/")
							found[name] = append(found[name], jar)
						}
						search(links[jar])
					}
				}
			}
			for _, entry := range entries {
				search(expand(host.Abs(entry)))
			}
			return fmt.Sprint(found)
		}
		entries := []string{"3.jar", "*"}
		front := frontJars(host, entries, record)
		moved += len(front)
		if before, after := lookups(entries), lookups(arrange(host, entries, front, false)); before != after {
			t.Fatalf("with %q in front:\n%s\nwas\n%s", front, after, before)
		}
	}
	if moved == 0 {
		t.Error("no jar was moved")
	}
}
