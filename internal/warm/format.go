package warm

import (
	"os"
	"strings"
)

// A format is one of the JVM's ways to archive classes. Its methods return JVM
// options. In both, the job only leaves a record, and another JVM makes the archive.
type format interface {
	record(record string) []string
	// merge adds an earlier job's record to a new one, and reports whether the
	// result is of use to the next.
	merge(record, earlier string) (bool, error)
	create(record, archive string) []string
	use(archive string) []string
	// require turns an archive that cannot be used into an error.
	require() string
}

// sharedArchive is a static class-data archive. A dynamic one would be written
// as the job's JVM exits, and could not cover several jobs.
type sharedArchive struct{}

func (sharedArchive) record(record string) []string {
	return []string{"-XX:DumpLoadedClassList=" + record}
}

func (sharedArchive) merge(record, earlier string) (bool, error) {
	old, _ := os.ReadFile(earlier) // The first recording has none.
	recent, err := os.ReadFile(record)
	if err != nil {
		return false, err
	}
	return true, os.WriteFile(record, []byte(mergeClassLists(string(old), string(recent))), 0o644)
}

// mergeClassLists returns each line once. Newer JVMs number the classes, for
// the sake of those with a "source:", which other class loaders have defined.
// Those are left out, since the application's jar may be gone or changed.
func mergeClassLists(lists ...string) string {
	var merged strings.Builder
	seen := map[string]bool{}
	for _, list := range lists {
		for line := range strings.Lines(list) {
			line, whole := strings.CutSuffix(line, "\n")
			if !whole || strings.Contains(line, " source: ") {
				continue
			}
			if line, _, _ = strings.Cut(line, " id: "); !seen[line] {
				seen[line] = true
				merged.WriteString(line + "\n")
			}
		}
	}
	return merged.String()
}

func (sharedArchive) create(record, archive string) []string {
	return []string{"-Xshare:dump", "-XX:SharedClassListFile=" + record, "-XX:SharedArchiveFile=" + archive}
}

func (sharedArchive) use(archive string) []string {
	return []string{"-XX:SharedArchiveFile=" + archive, "-Xlog:cds*=off"}
}

func (sharedArchive) require() string { return "-Xshare:on" }

// aotCache also holds linked classes and method profiles.
type aotCache struct{}

func (aotCache) record(record string) []string {
	// The JVM announces the record, and would do so among the job's output.
	return []string{"-XX:AOTMode=record", "-XX:AOTConfiguration=" + record, "-Xlog:aot*=off,cds*=off", "-XX:+DisplayVMOutputToStderr"}
}

func (aotCache) merge(string, string) (bool, error) { return false, nil }

func (aotCache) create(record, archive string) []string {
	return []string{"-XX:AOTMode=create", "-XX:AOTConfiguration=" + record, "-XX:AOTCache=" + archive}
}

func (aotCache) use(archive string) []string {
	return []string{"-XX:AOTCache=" + archive, "-Xlog:aot*=off,cds*=off"}
}

func (aotCache) require() string { return "-XX:AOTMode=on" }
