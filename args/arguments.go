// Package args merges spark-submit's flags, properties files and environment
// as stock does, and validates the result.
//
// For outside use are Parse, ParseContext, Arguments with the types of its
// fields, and UsageError. The names that are marked as deprecated keep working,
// but serve only Firesteel itself.
package args

import (
	"fmt"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/env"
)

// Action is what a command line asks for.
type Action int

// The actions.
const (
	Submit Action = iota
	Status
	Kill
	Version
	Help
	// Usage is Help that exits with status 1.
	Usage
	Doctor
	Install
	Uninstall
	Completion
	List
	StopSpares
)

// The first words that Spark's wrapper scripts pass.
const (
	PySparkShell = "pyspark-shell-main"
	SparkRShell  = "sparkr-shell-main"
	RunExample   = "run-example"
)

// Arguments is a spark-submit command line, merged with files and environment.
type Arguments struct {
	// Host has the release that the arguments were checked against.
	Host   *env.Host
	Action Action
	// Operand is the id for Status and Kill, and the shell for Completion.
	Operand string

	// Wrapper is PySparkShell, SparkRShell, RunExample or empty.
	Wrapper string
	// Resource is the application as it was typed, or the name of a shell.
	// Resource and MainClass are nil if the command line has none.
	Resource, MainClass *string
	AppArgs             []string
	ProxyUser           *string
	Supervise, Verbose  bool
	// ExampleJars is the list of jars that RunExample adds.
	ExampleJars string
	// Connect is true if the JVM is to be a Spark Connect client.
	Connect bool

	// Conf has the spark.* settings of --conf and the properties files.
	Conf map[string]Value
	// Options has the value of each stock flag that has a key, by that key. It
	// comes from the flag, or else from Conf, or else from the environment.
	// Which of them reach the application depends on the master and the mode.
	Options map[string]Value
	// Ignored has the settings that stock drops, since they are not spark.*.
	Ignored map[string]Value
	// Files are the properties files that were read, weakest first.
	Files []File

	Firesteel Firesteel

	// Flags are the stock flags in the order given.
	Flags []Flag
	// Words is the command line as it was typed, less the Wrapper, the flags
	// about properties files, and Firesteel's flags and keys.
	Words []string
}

// A Value remembers where it came from.
type Value struct {
	Text string
	// Origin is a flag, FILE:LINE, or $VARIABLE.
	Origin string
	// Overrode is the weaker value that this one replaced, if any.
	Overrode *Value
}

// FromFile reports whether the value came from a properties file.
func (v Value) FromFile() bool {
	return v.Origin != "" && !strings.HasPrefix(v.Origin, "--") && !strings.HasPrefix(v.Origin, "$")
}

// A Flag is one use of a flag. Name is its long form, with dashes.
type Flag struct {
	Name, Value string
	Switch      bool
	// IsConf is true for --conf and the flags that are short for it. ConfKey
	// and Value are then the two sides of the setting.
	IsConf  bool
	ConfKey string
}

// AboutFiles reports whether the flag chooses properties files.
//
// Deprecated: only for Firesteel's own use.
func (f Flag) AboutFiles() bool {
	return f.Name == "--properties-file" || f.Name == "--extra-properties-file" || f.Name == "--load-spark-defaults"
}

// A File is a properties file.
type File struct {
	Path, Text string
	Settings   map[string]string
	// Defaults is true for spark-defaults.conf.
	Defaults bool
	// Recoded is true if a JVM would misread the file's encoding.
	Recoded bool
}

// Firesteel has the flags and keys that stock does not know.
type Firesteel struct {
	DryRun, JSON, Warm       bool
	Manifests                bool
	Wait, KillOnSignal, Logs bool
	StartTimeout, Timeout    time.Duration
	Quiet                    bool
	// RunID is empty if none is given.
	RunID string
	// Tail is nil without --tail.
	Tail *int
	// States are the phases of --state.
	States []string
	// Spare asks for a spare JVM, which ends once it has been unused for SpareIdle.
	Spare     bool
	SpareIdle time.Duration
	// Route is "auto", "native", "jvm" or "direct".
	Route string
	// Keys has all spark.firesteel.* settings, and the flags that stand for
	// them, without the prefix.
	Keys map[string]Value
	// Warnings name the keys in properties files that were ignored for a bad value.
	Warnings []string
}

// Master is the master URL.
func (a *Arguments) Master() string {
	if master, ok := a.Options["spark.master"]; ok {
		return master.Text
	}
	return "local[*]"
}

// Cluster reports whether the deploy mode is cluster.
func (a *Arguments) Cluster() bool { return a.Options["spark.submit.deployMode"].Text == "cluster" }

// Texts returns values without their origins.
//
// Deprecated: only for Firesteel's own use.
func Texts(values map[string]Value) map[string]string {
	texts := make(map[string]string, len(values))
	for key, value := range values {
		texts[key] = value.Text
	}
	return texts
}

// A UsageError is a problem with the command line's form. Stock reports these
// after "Error:", and other problems as an exception.
type UsageError struct{ Message string }

func (e *UsageError) Error() string { return e.Message }

func usageError(format string, a ...any) error {
	return &UsageError{Message: fmt.Sprintf(format, a...)}
}
