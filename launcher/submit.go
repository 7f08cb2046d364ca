package launcher

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// SubmitClass is the entry class of the jvm route.
const SubmitClass = "org.apache.spark.deploy.SparkSubmit"

// SubmitCommand returns the command that stock's spark-submit would become: a
// JVM that runs SparkSubmit, or the interpreter of the Python or R shell.
func SubmitCommand(a *args.Arguments) (*Command, error) {
	if a.ViaShell() {
		return shellCommand(a)
	}
	jvm, err := newSubmitJVM(a)
	if err != nil {
		return nil, err
	}
	words, err := submitWords(a)
	if err != nil {
		return nil, err
	}
	return jvm.command(a, append([]string{SubmitClass}, words...))
}

// JVMOptions returns the options that the user gives spark-submit's JVM, from
// all sources, weakest first.
//
// Deprecated: only for Firesteel's own use.
func JVMOptions(a *args.Arguments) ([]args.Value, error) {
	fromVariable := func(name string) []args.Value {
		options, _ := splitOptions(variable(a.Host, name)) // Ignore a bad quote: the JVM parses these itself.
		return options
	}
	fromFile, err := fileOptions(a.Host)
	if err != nil {
		return nil, err
	}
	jvm, err := newSubmitJVM(a)
	return slices.Concat(fromVariable("JAVA_TOOL_OPTIONS"), fromVariable("JDK_JAVA_OPTIONS"), fromFile, jvm.options, fromVariable("_JAVA_OPTIONS")), err
}

// A submitJVM is the part of spark-submit's java command that settings decide.
type submitJVM struct {
	// firstEntries and lastEntries surround Spark's own class path.
	firstEntries string
	lastEntries  []string
	options      []args.Value
	vars         map[string]string
}

func newSubmitJVM(a *args.Arguments) (jvm submitJVM, err error) {
	host, class := a.Host, flagValue(a, "--class")
	sources := []args.Value{variable(host, "SPARK_SUBMIT_OPTS")}
	var daemonMemory string
	if class == thriftServer || class == connectServer {
		sources = slices.Insert(sources, 0, variable(host, "SPARK_DAEMON_JAVA_OPTS"))
		daemonMemory = host.Vars["SPARK_DAEMON_MEMORY"]
	}
	if jvm.options, err = splitOptions(sources...); err != nil {
		return jvm, err
	}
	driverOptions, err := driverJavaOptions(a)
	if err != nil {
		return jvm, err
	}
	// Stock's launcher does not look at MASTER or DEPLOY_MODE.
	master := cmp.Or(flagValue(a, "--master"), launchSetting(a, "spark.master").Text)
	if mode := cmp.Or(flagValue(a, "--deploy-mode"), launchSetting(a, "spark.submit.deployMode").Text); master == "" || mode == "" || mode == "client" {
		memory := cmp.Or(daemonMemory, launchSetting(a, "spark.driver.memory").Text, host.Vars["SPARK_DRIVER_MEMORY"], host.Vars["SPARK_MEM"], "1g")
		jvm.options = slices.Concat(jvm.options, []args.Value{{Text: "-Xmx" + memory}}, driverOptions)
		jvm.firstEntries, jvm.vars = launchSetting(a, "spark.driver.extraClassPath").Text, libraryPath(a)
	}
	if release.DefaultClassPath.In(host.Version) {
		defaults := launchSetting(a, "spark.driver.defaultExtraClassPath")
		if defaults.Origin == "" && release.HiveJackson.In(host.Version) {
			defaults.Text = "hive-jackson/*"
		}
		if strings.TrimSpace(jvm.firstEntries) == "" {
			jvm.firstEntries = ""
		}
		jvm.firstEntries += ":" + defaults.Text
	}
	return jvm, nil
}

func (jvm submitJVM) command(a *args.Arguments, tail []string) (*Command, error) {
	java, err := javaCommand(a.Host, append(classpath(a.Host, jvm.firstEntries, a.Connect), jvm.lastEntries...))
	if err != nil {
		return nil, err
	}
	words := slices.Concat(java, texts(jvm.options), ModuleOptions(a.Host.Version))
	if release.DerbyOption.In(a.Host.Version) {
		words = append(words, "-Dderby.connection.requireAuthentication=false")
	}
	return newCommand(a.Host, append(words, tail...), jvm.vars), nil
}

// driverJavaOptions refuses a heap size, in cluster mode too.
func driverJavaOptions(a *args.Arguments) ([]args.Value, error) {
	var all []args.Value
	for _, key := range []string{"spark.driver.defaultJavaOptions", "spark.driver.extraJavaOptions"} {
		value := launchSetting(a, key)
		options, err := splitOptions(value)
		sized := slices.ContainsFunc(options, func(option args.Value) bool { return strings.HasPrefix(option.Text, "-Xmx") })
		if !release.XmxByWord.In(a.Host.Version) {
			sized = strings.Contains(value.Text, "Xmx")
			if a.Cluster() {
				err = nil // These releases split the options only to use them.
			}
		}
		if sized {
			return nil, diag.Hint(&args.UsageError{Message: fmt.Sprintf(
				"Not allowed to specify max heap(Xmx) memory settings through java options (was %s). "+
					"Use the corresponding --driver-memory or spark.driver.memory configuration instead.", value.Text)},
				"%s is set by %s", key, value.Origin)
		} else if err != nil {
			return nil, err
		}
		all = append(all, options...)
	}
	return all, nil
}

// launchSetting returns a setting as stock's launcher sees it.
func launchSetting(a *args.Arguments, key string) args.Value {
	value := a.Conf[key]
	if !release.LauncherLoadsDefaults.In(a.Host.Version) && len(a.Files) > 1 && strings.HasPrefix(value.Origin, a.Files[0].Path+":") {
		return args.Value{}
	}
	return value
}

// libraryPath returns the variable that carries the driver's library path.
func libraryPath(a *args.Arguments) map[string]string {
	name, extra := "LD_LIBRARY_PATH", launchSetting(a, "spark.driver.extraLibraryPath").Text
	if runtime.GOOS == "darwin" {
		name = "DYLD_LIBRARY_PATH"
	}
	if extra == "" {
		return map[string]string{}
	}
	if current := a.Host.Vars[name]; current != "" {
		extra = current + ":" + extra
	}
	return map[string]string{name: extra}
}
