package env

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// KeptPrefix starts the name under which --install keeps bin/spark-class. The
// release that the script came with follows.
//
// Deprecated: only for Firesteel's own use.
const KeptPrefix = "spark-class.stock-"

// Build is the release as the installed Spark names itself, such as
// "3.5.5-amzn-1". It is Version, unless a profile has replaced that.
func (h *Host) Build() string { return cmp.Or(h.build, h.Version) }

// WithRelease returns a copy of the Host that has no Spark installation, and
// stands for that release.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) WithRelease(version string) *Host {
	host := *h
	host.Home, host.Version, host.build = "", version, ""
	return &host
}

// WithProfile returns the Host as it is when Firesteel stands in for the home's
// spark-class and treats the installation as that Apache release. What a vendor
// has added to the start of that script is run, as spark-env.sh was. If nothing
// changes, the result is the Host itself.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) WithProfile(ctx context.Context, version string) (*Host, error) {
	script := h.ClassScript()
	pending := script.HasSetup() && !h.setupDone
	if version == h.Version && !pending {
		return h, nil
	}
	host := *h
	host.Version, host.build = version, h.Build()
	if !pending {
		return &host, nil
	}
	host.Vars, host.setupDone = maps.Clone(h.Vars), true
	if err := host.runInBash(ctx, script.Path, `eval "$_input"`, script.setup); err != nil {
		return nil, err
	}
	host.readDirs()
	host.loadAccount = host.accountOnce()
	return &host, nil
}

// A ClassScript is Spark's own bin/spark-class, perhaps as a vendor changed it.
//
// Deprecated: only for Firesteel's own use.
type ClassScript struct {
	// Path is empty if the home has no such script.
	Path string
	// SkippedLine is the number of the first line that sources a file too late
	// for WithProfile to run it, or 0.
	SkippedLine int
	// setup is all that comes before the search for Java, if that is more than Apache's.
	setup string
}

// HasSetup reports whether WithProfile has some of the script to run.
func (s ClassScript) HasSetup() bool { return s.setup != "" }

// ClassScript finds the script under its own name, or the one that --install gave it.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) ClassScript() ClassScript {
	if h.Home != "" && h.loadClassScript != nil {
		return h.loadClassScript()
	}
	return h.findClassScript()
}

func (h *Host) findClassScript() ClassScript {
	if h.Home == "" {
		return ClassScript{}
	}
	bin := h.Abs(h.Home + "/bin")
	if script := readClassScript(bin + "/spark-class"); script.Path != "" {
		return script
	}
	names, _ := h.List(bin) // An unreadable directory has no script.
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, KeptPrefix) }); i >= 0 {
		return readClassScript(filepath.Join(bin, names[i]))
	}
	return ClassScript{}
}

// ScriptVars is the environment to run the ClassScript in. It lacks what that
// script adds again, and tells it that spark-env.sh has run.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) ScriptVars() Vars {
	vars := maps.Clone(h.Vars)
	if options, ok := strings.CutSuffix(vars["SPARK_BEELINE_OPTS"], noTerminalOption); ok {
		vars["SPARK_BEELINE_OPTS"] = options
	}
	return vars
}

// readClassScript accepts only a script that starts Spark's launcher. Any other
// file is Firesteel, or may be a wrapper that leads back to it.
func readClassScript(path string) ClassScript {
	file, err := os.Open(path)
	if err != nil {
		return ClassScript{}
	}
	defer file.Close()
	const maxSize = 64 << 10
	start, _ := io.ReadAll(io.LimitReader(file, 2))
	if string(start) != "#!" {
		return ClassScript{}
	}
	rest, err := io.ReadAll(io.LimitReader(file, maxSize))
	if err != nil || !strings.Contains(string(rest), "org.apache.spark.launcher.Main") {
		return ClassScript{}
	}
	lines := strings.Split("#!"+string(rest), "\n")
	end := endOfSetup(lines)
	script := ClassScript{Path: path, setup: vendorSetup(lines[:end])}
	if i := slices.IndexFunc(lines[end:], sourcesVendorFile); i >= 0 {
		script.SkippedLine = end + i + 1
	}
	return script
}

// endOfSetup returns the index of the line that opens the search for Java: the
// last unindented "if" before RUNNER is set. It is 0 if there is none.
func endOfSetup(lines []string) int {
	end := 0
	for i, line := range lines {
		if strings.HasPrefix(line, "if ") {
			end = i
		} else if strings.HasPrefix(strings.TrimSpace(line), "RUNNER=") {
			return end
		}
	}
	return 0
}

// vendorSetup returns the lines as one script, without the step that Load has
// taken. It returns "" if they only find the home and load spark-env.sh.
func vendorSetup(lines []string) string {
	var script strings.Builder
	added := false
	for _, line := range lines {
		switch code := strings.TrimSpace(line); {
		case sourcesFile(code) && strings.HasSuffix(strings.TrimRight(code, `"`), "/load-spark-env.sh"):
			line = ":"
		case code == "" || code[0] == '#' || code == "fi":
		case strings.HasPrefix(code, "if [ -z ") && strings.Contains(code, "SPARK_HOME") && strings.HasSuffix(code, "then"):
		case sourcesFile(code) && strings.HasSuffix(code, "/find-spark-home"):
		default:
			added = true
		}
		script.WriteString(line + "\n")
	}
	if !added {
		return ""
	}
	return script.String()
}

func sourcesFile(code string) bool {
	return strings.HasPrefix(code, ". ") || strings.HasPrefix(code, "source ")
}

func sourcesVendorFile(line string) bool {
	code := strings.TrimSpace(line)
	if _, after, ok := strings.Cut(code, "&& "); ok && code[0] != '#' {
		code = after
	}
	return sourcesFile(code) && !strings.Contains(code, "/load-spark-env.sh") && !strings.Contains(code, "/find-spark-home")
}
