package warm

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/java/manifest"
)

// frontName is the file beside an archive that lists its front jars.
//
// The JVM that makes an archive looks for each class in jar after jar, and does so
// without its compilers. With the jars that hold most classes at the front of their
// folder, it takes half the time. Launches then need that order too.
const frontName = "front"

// frontShare is the part of the classes, one in so many, from which jars are worth moving.
const frontShare = 100

// frontJars returns the jars of each dir/* that should come first, in their new order.
func frontJars(host *env.Host, entries []string, record string) (front []string) {
	wanted := map[string]bool{}
	for class := range strings.Lines(record) {
		wanted[strings.TrimSpace(class)+".class"] = true
	}
	for _, entry := range entries {
		if filepath.Base(entry) != "*" {
			continue
		}
		groups := groupJars(expand(host.Abs(entry)), wanted)
		groups = slices.DeleteFunc(groups, func(g *jarGroup) bool { return g.classes*frontShare < len(wanted) })
		slices.SortStableFunc(groups, func(a, b *jarGroup) int { return cmp.Compare(b.classes*len(a.jars), a.classes*len(b.jars)) })
		for _, g := range groups {
			front = append(front, g.jars...)
		}
	}
	return front
}

// A jarGroup is jars whose order may decide what a name resolves to: they share a
// class or a resource, or one's manifest names another. They move together.
type jarGroup struct {
	jars []string
	// classes counts the wanted ones.
	classes int
}

// groupJars keeps the jars' order within each group. It returns none if a jar cannot be read.
func groupJars(jars []string, wanted map[string]bool) (groups []*jarGroup) {
	// Following leaders from a jar's index ends at the first jar of its group.
	leaders, classes, owners := make([]int, len(jars)), make([]int, len(jars)), map[string]int{}
	first := func(i int) int {
		for leaders[i] != i {
			i = leaders[i]
		}
		return i
	}
	for i, jar := range jars {
		leaders[i] = i
		names, err := namesIn(jar)
		if err != nil {
			return nil
		}
		for _, name := range names {
			if owner, shared := owners[name]; shared {
				a, b := first(owner), first(i)
				leaders[max(a, b)] = min(a, b)
			} else if owners[name] = i; wanted[name] {
				classes[i]++
			}
		}
	}
	byFirst := make([]jarGroup, len(jars))
	for i, jar := range jars {
		g := &byFirst[first(i)]
		if g.jars, g.classes = append(g.jars, jar), g.classes+classes[i]; first(i) == i {
			groups = append(groups, g)
		}
	}
	return groups
}

var (
	// jarMetadata matches the files that describe their own jar, and that nearly every jar has.
	jarMetadata = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(META-INF/)?(MANIFEST\.MF|(LICENSE|NOTICE|DEPENDENCIES)(\.txt|\.md)?|module-info\.class|maven/.*)$|/$`)
	})
	multiReleasePrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^META-INF/versions/\d+/`) })
)

// namesIn returns the names that a jar resolves. Those that start with a slash
// are the file names of the jar itself and of the jars that its manifest adds.
func namesIn(file string) ([]string, error) {
	jar, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	defer jar.Close()
	text, _ := fs.ReadFile(jar, manifest.Path) // It need not have one.
	names := []string{"/" + filepath.Base(file)}
	for linked := range strings.FieldsSeq(manifest.Attributes(string(text))["class-path"]) {
		names = append(names, "/"+path.Base(linked))
	}
	for _, entry := range jar.File {
		if name := multiReleasePrefix().ReplaceAllString(entry.Name, ""); name != "" && !jarMetadata().MatchString(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// readFront returns the front jars of the archive in a folder.
func readFront(dir string) []string {
	path := filepath.Join(dir, frontName)
	if !trusted(path) {
		return nil
	}
	text, _ := os.ReadFile(path) // The JVM passes over an archive that the order does not fit.
	return filepath.SplitList(string(text))
}

// arrange returns a class path with each front jar right before its dir/*.
func arrange(host *env.Host, entries, front []string, unique bool) (arranged []string) {
	for _, entry := range entries {
		for _, jar := range front {
			if filepath.Join(filepath.Dir(jar), "*") == filepath.Clean(host.Abs(entry)) {
				arranged = append(arranged, jar)
			}
		}
		arranged = append(arranged, entry)
	}
	if unique {
		return withoutRepeats(host, arranged)
	}
	return arranged
}
