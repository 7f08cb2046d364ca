package launcher

import (
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
)

// addPackages puts the jars of --packages where stock puts them. The standalone
// and Mesos clusters resolve them on the driver's machine instead.
func (d *draft) addPackages() error {
	if strings.TrimSpace(d.options["spark.jars.packages"]) == "" || d.is(Standalone, true) || d.is(Mesos, true) {
		return nil
	}
	switch jars := strings.Join(d.packageJars, ","); {
	case d.packageJars == nil:
		d.needs("Spark has to resolve --packages")
	case jars == "":
	case d.is(Kubernetes, true):
		// The driver pod resolves them again. These are for uploading.
		d.Classpath = append(d.Classpath, d.packageJars...)
	default:
		d.extend(keyJars, jars)
		if d.app.importsPackages() {
			d.extend(keyPyFiles, jars)
		}
	}
	return nil
}

// importsPackages reports whether the jars also go on Python's path, since
// some packages carry Python code.
func (app application) importsPackages() bool { return app.python || app.resource == noResource }

// WithPackageJars returns a copy of a whose flags name the resolved jars in
// place of --packages, so that SparkSubmit makes the same plan without Ivy. It
// does not suit a cluster that resolves the packages on the driver's machine.
//
// Deprecated: only for Firesteel's own use.
func WithPackageJars(a *args.Arguments, jars []string) *args.Arguments {
	resolved := *a
	resolved.Flags = slices.DeleteFunc(slices.Clone(a.Flags), func(flag args.Flag) bool {
		return slices.Contains([]string{"--packages", "--exclude-packages", "--repositories"}, flag.Name)
	})
	set := func(name, value string) {
		resolved.Flags = slices.DeleteFunc(resolved.Flags, func(flag args.Flag) bool { return flag.Name == name })
		resolved.Flags = append(resolved.Flags, args.Flag{Name: name, Value: value})
	}
	if _, ok := a.Conf["spark.jars.packages"]; ok {
		// The empty flag hides the setting from Ivy, and the application still sees it.
		set("--packages", "")
	}
	if list := strings.Join(jars, ","); list != "" {
		set("--jars", mergeLists(a.Options[keyJars].Text, list))
		if newApplication(a).importsPackages() {
			set("--py-files", mergeLists(a.Options[keyPyFiles].Text, list))
		}
	}
	return &resolved
}
