package launcher

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
)

// InstalledCommand asks the installed Spark's own launcher for the command of
// a class. It costs a JVM, and is right for any release. What the launcher has
// to say goes to messages.
func InstalledCommand(host *env.Host, class string, classArgs []string, messages io.Writer) (*Command, error) {
	if err := CheckInstall(host); err != nil {
		return nil, err
	}
	java, err := host.Java()
	if err != nil {
		return nil, err
	}
	jars := host.JarsDir() + "/*"
	if host.Vars["SPARK_PREPEND_CLASSES"] != "" {
		jars = host.Home + "/launcher/target/scala-" + host.Scala + "/classes:" + jars
	}
	cmd := exec.Command(host.Abs(java), slices.Concat([]string{"-Xmx128m"}, strings.Fields(host.Vars["SPARK_LAUNCHER_OPTS"]),
		[]string{"-cp", jars, "org.apache.spark.launcher.Main", class}, classArgs)...)
	cmd.Dir, cmd.Env, cmd.Stderr = host.Dir, host.Vars.List(), messages
	out, err := cmd.Output()
	// A line with a NUL sets the command apart from what the JVM printed at its
	// start. Launchers before 3.0 print the command alone.
	words := string(out)
	if noise, rest, marked := strings.Cut(words, "\x00\n"); marked && !strings.Contains(noise, "\x00") || err != nil {
		fmt.Fprint(messages, noise)
		words = rest
	}
	if err != nil {
		return nil, fmt.Errorf("Spark's launcher failed: %w", err)
	}
	return newCommand(host, strings.Split(strings.TrimSuffix(words, "\x00"), "\x00"), nil), nil
}

// StockWords returns a command line for the installed launcher: the one that
// was typed, without what only Firesteel knows.
func StockWords(a *args.Arguments) ([]string, error) {
	files, err := fileWords(a)
	return slices.Concat(strings.Fields(a.Wrapper), files, a.Words), err
}
