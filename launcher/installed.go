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

// InstalledCommand leaves a class to the installed Spark, which costs a JVM and
// is right for any release. The command is Spark's own spark-class, with whatever
// a vendor has added to it. If that script is gone, it is the command that Spark's
// launcher returns, and what the launcher has to say goes to messages.
//
// Deprecated: only for Firesteel's own use.
func InstalledCommand(host *env.Host, class string, classArgs []string, messages io.Writer) (*Command, error) {
	if err := CheckInstall(host); err != nil {
		return nil, err
	}
	if script := host.ClassScript().Path; script != "" {
		return &Command{Args: append([]string{script, class}, classArgs...), Env: host.ScriptVars()}, nil
	}
	return askLauncher(host, class, classArgs, messages)
}

func askLauncher(host *env.Host, class string, classArgs []string, messages io.Writer) (*Command, error) {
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
//
// Deprecated: only for Firesteel's own use.
func StockWords(a *args.Arguments) ([]string, error) {
	files, err := fileWords(a)
	return slices.Concat(strings.Fields(a.Wrapper), files, a.Words), err
}
