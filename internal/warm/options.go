package warm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// conflictingOptions start the options under which classes may come from elsewhere or
// be rewritten, or that show that the user manages archives already.
var conflictingOptions = []string{
	"-javaagent", "-agentlib", "-agentpath", "-Xrun", "-Xbootclasspath", "-Djava.system.class.loader", "-Djava.class.path",
	"--patch-module", "--upgrade-module-path", "--limit-modules", "--module-path", "--class-path", "-classpath", "-cp", "-p",
	"-Xshare", "-XX:SharedArchiveFile", "-XX:ArchiveClassesAtExit", "-XX:DumpLoadedClassList", "-XX:+AutoCreateSharedArchive",
	"-XX:AOT", "@", "-XX:VMOptionsFile", "-XX:Flags",
}

// layoutOptions start the options that an archive has to be made with: the collector,
// the layout of objects and the module graph.
var layoutOptions = []string{
	"-XX:+Use", "-XX:-Use", "-XX:+Compact", "-XX:-Compact", "-XX:ObjectAlignmentInBytes", "-XX:+Unlock",
	"-XX:+IgnoreUnrecognizedVMOptions", "--add-", "--enable-",
}

// options is what matters to an archive among a JVM's options.
type options struct {
	layout []string
	heap   string
	// largeHeap is true from the size at which the JVM stops compressing pointers.
	largeHeap bool
}

func readOptions(words []string) (options, error) {
	o := options{heap: "-Xmx1g"}
	for i, word := range words {
		starts := func(prefix string) bool { return strings.HasPrefix(word, prefix) }
		switch {
		case slices.ContainsFunc(conflictingOptions, starts):
			name, _, _ := strings.Cut(word, "=") // An agent's arguments may hold a secret.
			return o, fmt.Errorf("the JVM option %s rules out an archive", name)
		case starts("--") && !strings.Contains(word, "=") && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			word += "=" + words[i+1]
		case starts("-Xmx"):
			size, _ := sparkconf.ParseSize(word[len("-Xmx"):], sparkconf.Byte) // The JVM reports a bad one.
			o.heap, o.largeHeap = word, size >= 32*sparkconf.GiB
		}
		if slices.ContainsFunc(layoutOptions, starts) {
			o.layout = append(o.layout, word)
		}
	}
	return o, nil
}
