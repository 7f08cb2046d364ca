package launcher

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// ModuleOptions are the options that a release gives each of its JVMs.
//
// Deprecated: only for Firesteel's own use.
func ModuleOptions(version string) []string {
	var options []string
	for _, row := range release.JVMOptions {
		if row.In(version) {
			options = append(options, row.Option)
		}
	}
	return options
}

// CheckInstall returns an error if the host has no Spark to start a JVM with.
//
// Deprecated: only for Firesteel's own use.
func CheckInstall(host *env.Host) error {
	switch {
	case host.Home == "" && host.Version != "":
		return diag.Hint(fmt.Errorf("This needs an installed Spark %s.", host.Version), "set SPARK_HOME to one")
	case host.Home == "":
		return diag.Hint(errors.New("Could not find valid SPARK_HOME."),
			"set SPARK_HOME, or run pip install pyspark; Kubernetes and standalone REST can do without, given spark.firesteel.sparkVersion")
	case !exists(host.Abs(host.JarsDir())):
		return diag.Hint(fmt.Errorf("Failed to find Spark jars directory (%s).", host.JarsDir()), "SPARK_HOME is %q, which has no jars folder", host.Home)
	}
	return nil
}

// javaCommand returns java, the options in conf/java-opts, and the class path.
func javaCommand(host *env.Host, classpath []string) ([]string, error) {
	if err := CheckInstall(host); err != nil {
		return nil, err
	}
	java, err := host.Java()
	if err != nil {
		return nil, err
	}
	options, err := fileOptions(host)
	return slices.Concat([]string{java}, texts(options), []string{"-cp", strings.Join(classpath, ":")}), err
}

// fileOptions reads conf/java-opts, in which a quote ends with its line.
func fileOptions(host *env.Host) ([]args.Value, error) {
	path := host.Abs(host.ConfDir + "/java-opts")
	if host.ConfDir == "" || !fileutil.IsRegular(path) {
		return nil, nil
	}
	text, _, err := fileutil.ReadText(path)
	if err != nil {
		return nil, err
	}
	var options []args.Value
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		words, err := splitOptions(args.Value{Text: line, Origin: fmt.Sprintf("%s:%d", path, i+1)})
		if err != nil {
			return nil, err
		}
		options = append(options, words...)
	}
	return options, nil
}

func splitOptions(values ...args.Value) ([]args.Value, error) {
	var options []args.Value
	for _, value := range values {
		words, err := sparkconf.SplitOptions(value.Text)
		if err != nil {
			return nil, diag.Hint(&args.UsageError{Message: err.Error()}, "a quote is left open in %s", value.Origin)
		}
		for _, word := range words {
			options = append(options, args.Value{Text: word, Origin: value.Origin})
		}
	}
	return options, nil
}

func variable(host *env.Host, name string) args.Value {
	return args.Value{Text: host.Vars[name], Origin: "$" + name}
}

func texts(values []args.Value) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = value.Text
	}
	return words
}

// connectExcludedJars are the jars whose classes a Connect client has its own versions of.
var connectExcludedJars = []string{"spark-sql_", "spark-connect_", "spark-sql-api_", "spark-connect-common_"}

// classpath returns first, the conf dir, Spark's jars and Hadoop's entries.
func classpath(host *env.Host, first string, connect bool) []string {
	entries := []string{first, host.ConfDir}
	dir, names := host.Jars()
	for _, name := range names {
		if strings.HasPrefix(name, "slf4j-api-") && release.SLF4JFirst.In(host.Version) {
			entries = append(entries, dir+"/"+name)
		}
	}
	if !connect {
		names = []string{"*"}
	}
	for _, name := range names {
		if name == "connect-repl" {
			name += "/*"
		}
		if !slices.ContainsFunc(connectExcludedJars, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			entries = append(entries, dir+"/"+name)
		}
	}
	entries = append(entries, host.Vars["HADOOP_CONF_DIR"], host.Vars["YARN_CONF_DIR"], host.Vars["SPARK_DIST_CLASSPATH"])

	var unique []string
	seen := map[string]bool{"": true}
	for entry := range strings.SplitSeq(strings.Join(entries, ":"), ":") {
		if info, err := os.Stat(uri.Absolute(host.Dir, entry)); entry != "" && err == nil && info.IsDir() && !strings.HasSuffix(entry, "/") {
			entry += "/"
		}
		if !seen[entry] {
			unique, seen[entry] = append(unique, entry), true
		}
	}
	return unique
}

// newCommand finishes a command as stock's spark-class does, which deletes
// every carriage return on the way.
func newCommand(host *env.Host, words []string, vars map[string]string) *Command {
	command := &Command{Args: make([]string, len(words)), Env: make(map[string]string, len(host.Vars))}
	for i, word := range words {
		command.Args[i] = strings.ReplaceAll(word, "\r", "")
	}
	maps.Copy(command.Env, host.Vars)
	for name, value := range vars {
		command.Env[name] = strings.ReplaceAll(value, "\r", "")
	}
	return command
}
