package maven

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// A module is a library in all its versions.
type module struct{ group, artifact string }

func (m module) String() string { return m.group + ":" + m.artifact }

// An id is one version of a module, or a range of versions.
type id struct {
	module
	version string
}

func newID(group, artifact, version string) id {
	if exact, ok := strings.CutPrefix(version, "["); ok && strings.HasSuffix(exact, "]") && !strings.Contains(exact, ",") {
		version = strings.TrimSuffix(exact, "]")
	}
	return id{module{group, artifact}, version}
}

func (i id) String() string { return i.group + ":" + i.artifact + ":" + i.version }

// ivy spells the id as stock's messages do.
func (i id) ivy() string { return i.group + "#" + i.artifact + ";" + i.version }

// dir is the module's folder in a repository.
func (m module) dir() string { return strings.ReplaceAll(m.group, ".", "/") + "/" + m.artifact }

// file is the path in a repository of the file that ends with suffix.
func (i id) file(suffix string) string {
	return i.dir() + "/" + i.version + "/" + i.artifact + "-" + i.version + suffix
}

// checkNames is what keeps a coordinate, which may come from a stranger's
// POM, inside the cache and the repository, and whole in a list of jars.
func checkNames(names ...string) error {
	for _, name := range names {
		bad := strings.ContainsFunc(name, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+~@=", r)
		})
		switch {
		case name == "":
			return fmt.Errorf("a part of the coordinate is empty")
		case strings.Contains(name, "${"):
			return fmt.Errorf("%q refers to a property that is not defined", name)
		case bad || name[0] == '.' || len(name) > 200:
			return fmt.Errorf("%q cannot be part of a Maven coordinate", name)
		}
	}
	return nil
}

// split is Java's: empty items at the end do not count.
func split(text, separator string) []string {
	return strings.Split(strings.TrimRight(text, separator), separator)
}

func parseCoordinate(text string) (id, error) {
	parts := split(strings.ReplaceAll(text, "/", ":"), ":")
	if len(parts) != 3 {
		return id{}, fmt.Errorf("requirement failed: Provided Maven Coordinates must be in the form "+
			"'groupId:artifactId:version'. The coordinate provided is: %s", text)
	}
	for i, name := range []string{"groupId", "artifactId", "version"} {
		if sparkconf.Trim(parts[i]) == "" {
			return id{}, fmt.Errorf("requirement failed: The %s cannot be null or be whitespace. The %s provided is: %s", name, name, parts[i])
		}
	}
	return newID(parts[0], parts[1], parts[2]), nil
}

// parsePackages returns the model of a project that needs the packages, and pins none.
func parsePackages(list string) (*model, error) {
	var dependencies []*dependency
	for _, text := range split(list, ",") {
		i, err := parseCoordinate(text)
		if err != nil {
			return nil, diag.Hint(err, "--packages takes group:artifact:version, with commas between and no classifier")
		}
		if text != strings.TrimSpace(text) {
			return nil, diag.Hint(fmt.Errorf("unresolved dependency: %s: not found", i.ivy()), "remove the spaces around %q in --packages", text)
		}
		dependencies = append(dependencies, &dependency{id: i, compile: true, transitive: true})
	}
	root := &model{}
	root.setDependencies(dependencies)
	return root, nil
}

// parseExclusions returns glob patterns: the user's, and those for what Spark
// itself provides.
func parseExclusions(list string) ([]module, error) {
	patterns := []module{{"*", "scala-library"}}
	for _, name := range []string{
		"catalyst", "core", "graphx", "kvstore", "launcher", "mllib", "mllib-local", "network-common",
		"network-shuffle", "repl", "sketch", "sql", "streaming", "tags", "unsafe",
	} {
		patterns = append(patterns, module{"org.apache.spark", "spark-" + name + "_*"})
	}
	if sparkconf.Trim(list) == "" {
		return patterns, nil
	}
	for _, text := range split(list, ",") {
		i, err := parseCoordinate(text + ":*")
		if err != nil {
			return nil, diag.Hint(err, "--exclude-packages takes group:artifact, without a version")
		}
		patterns = append(patterns, i.module)
	}
	return patterns, nil
}

// everything is the exclusion *:*.
var everything = module{"*", "*"}

// matchesGlob is the rule for exclusions on the command line.
func (m module) matchesGlob(patterns []module) bool {
	return slices.ContainsFunc(patterns, func(p module) bool {
		group, _ := path.Match(p.group, m.group) // A malformed pattern matches nothing.
		artifact, _ := path.Match(p.artifact, m.artifact)
		return group && artifact
	})
}

// matches is the rule for exclusions in a POM, where only a whole * is special.
func (m module) matches(exclusions []module) bool {
	return slices.ContainsFunc(exclusions, func(e module) bool {
		return (e.group == "*" || e.group == m.group) && (e.artifact == "*" || e.artifact == m.artifact)
	})
}
