package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/release"
)

const synopsis = `Usage: spark-submit [flags] JAR|SCRIPT.py|SCRIPT.R [arguments of the job]
       spark-submit --master URL --status ID
       spark-submit --master URL --kill ID
       spark-submit run-example [flags] CLASS [arguments of the job]`

// usage is --help, and the flag with which stock's launcher asks for help after an error.
func (in invocation) usage() int {
	a := in.Args
	// Only the SQL shell's own class knows its options.
	if a.MainClass != nil && strings.HasSuffix(*a.MainClass, ".SparkSQLCLIDriver") && a.Host.Home != "" {
		return in.execInstalled()
	}
	in.help()
	if a.Action == args.Usage {
		return 1
	}
	return 0
}

// help prints the flags of the installed release, on standard error as stock does.
func (in invocation) help() {
	a := in.Args
	var text strings.Builder
	usage := synopsis
	if filepath.Base(os.Args[0]) == "firesteel" {
		usage = strings.ReplaceAll(usage, "spark-submit", "firesteel")
	}
	// Spark's wrapper scripts pass their own first line.
	fmt.Fprintln(&text, cmp.Or(a.Host.Vars["_SPARK_CMD_USAGE"], usage))
	group := ""
	for _, flag := range args.Flags() {
		if trait, varies := release.Flags[flag.Name]; varies && a.Host.Version != "" && !trait.In(a.Host.Version) {
			continue
		}
		if flag.Group != group {
			group = flag.Group
			fmt.Fprintf(&text, "\n%s:\n", group)
		}
		name := "--" + flag.Name
		if flag.Short != "" {
			name += ", -" + flag.Short
		}
		fmt.Fprintf(&text, "  %-33s %s\n", strings.TrimSpace(name+" "+flag.Placeholder), flag.Help)
	}
	in.Log.Printf("%s\nA LIST is separated by commas, without spaces. Flags come before the job's file.", text.String())
}
