package standalone

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A description is what the RPC gateway is told of a driver. The REST gateway
// works the same out for itself.
type description struct {
	jar              string
	memoryMiB, cores int32
	supervise        bool
	resources        []resource

	arguments, classpath, libraryPath, javaOptions []string
	vars                                           map[string]string
}

type resource struct {
	name   string
	amount int32
}

func describe(plan *launcher.Plan, host *env.Host) (*description, error) {
	d := &description{jar: plan.App.Resource, memoryMiB: 1024, cores: 1, supervise: plan.Conf["spark.driver.supervise"] == "true"}
	err := d.readSize(plan.Conf)
	if err != nil {
		return nil, err
	}
	d.arguments = append([]string{"{{WORKER_URL}}", "{{USER_JAR}}", plan.App.MainClass}, plan.App.Args...)
	d.classpath = splitPath(plan.Conf, "spark.driver.extraClassPath")
	d.libraryPath = splitPath(plan.Conf, "spark.driver.extraLibraryPath")
	for _, key := range slices.Sorted(maps.Keys(plan.Conf)) {
		d.javaOptions = append(d.javaOptions, "-D"+key+"="+plan.Conf[key])
	}
	if _, ok := plan.Conf[askTimeoutKey]; !ok {
		// Stock sets this for itself, and the driver inherits it.
		d.javaOptions = append(d.javaOptions, "-D"+askTimeoutKey+"=10s")
	}
	// Unlike REST, this gateway ignores spark.driver.defaultJavaOptions.
	d.javaOptions = append(d.javaOptions, sparkconf.SplitCommand(plan.Conf["spark.driver.extraJavaOptions"])...)

	conf := sparkconf.New(plan.Conf, host.Vars)
	d.vars = driverVars(host, release.KeepsHostVarsHome.In(host.Version) && conf.Bool("spark.standalone.submit.filterEnvironment", true))
	d.resources, err = resources(conf)
	return d, errors.Join(err, conf.Err())
}

func (d *description) readSize(conf map[string]string) (err error) {
	if memory, ok := conf["spark.driver.memory"]; ok {
		if d.memoryMiB, err = mebibytes(memory); err != nil {
			return fmt.Errorf("--driver-memory or spark.driver.memory: %w", err)
		}
	}
	if text, ok := conf["spark.driver.cores"]; ok {
		cores, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return fmt.Errorf("--driver-cores or spark.driver.cores: %q is not a whole number", text)
		}
		d.cores = int32(cores)
	}
	return nil
}

// mebibytes reads a driver's memory. Here a bare number counts in bytes.
func mebibytes(size string) (int32, error) {
	bytes, err := sparkconf.ParseSize(size, sparkconf.Byte)
	return int32(min(bytes/sparkconf.MiB, math.MaxInt32)), err
}

// splitPath splits as Java does: empty entries go only from the end, and an
// empty text is one empty entry.
func splitPath(conf map[string]string, key string) []string {
	path, ok := conf[key]
	trimmed := strings.TrimRight(path, ":")
	if !ok || trimmed == "" && path != "" {
		return nil
	}
	return strings.Split(trimmed, ":")
}

func resources(conf *sparkconf.Reader) (wanted []resource, err error) {
	const prefix = "spark.driver.resource."
	settings := conf.Prefixed(prefix)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		name, attribute, _ := strings.Cut(key, ".")
		text, ok := settings[name+".amount"]
		if !ok || attribute == "" {
			return nil, fmt.Errorf("%s%s: You must specify an amount for %s", prefix, key, name)
		}
		amount, err := strconv.ParseFloat(sparkconf.Trim(text), 64)
		switch {
		case attribute != "amount" || err == nil && amount <= 0:
		case err != nil || amount != math.Trunc(amount):
			return nil, fmt.Errorf("%s%s: %q is not a whole number. Only tasks support fractional resources", prefix, key, text)
		default:
			wanted = append(wanted, resource{name, int32(min(amount, math.MaxInt32))})
		}
	}
	return wanted, nil
}

// driverVars returns the environment that the driver is sent: all of it, or
// only those of Spark's variables that do not describe this installation.
func driverVars(host *env.Host, filter bool) map[string]string {
	vars := make(map[string]string)
	if !filter {
		vars["SHLVL"] = "0" // Bash leaves this where there was none.
	}
	for name, value := range host.Vars {
		keep := !filter || strings.HasPrefix(name, "SPARK_") ||
			strings.HasPrefix(name, "MESOS_") && release.RESTForwardsMesosVars.In(host.Version)
		switch name {
		case "_": // Stock's scripts run in bash, which drops it.
			keep = false
		case "SPARK_ENV_LOADED", "SPARK_HOME", "SPARK_CONF_DIR":
			keep = !filter
		case "SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME":
			keep = !release.KeepsHostVarsHome.In(host.Version)
		}
		if keep {
			vars[name] = value
		}
	}
	return vars
}
