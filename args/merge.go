package args

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

func override(values map[string]Value, key, text, origin string) {
	value := Value{Text: text, Origin: origin}
	if old, ok := values[key]; ok {
		value.Overrode = &old
	}
	values[key] = value
}

// mergeSettings lays the sources over one another, weakest first.
func (p *parser) mergeSettings() {
	given := p.Firesteel.Keys
	p.Firesteel.Keys = map[string]Value{}
	if p.flags.PropertiesFile == nil || p.flags.LoadSparkDefaults {
		if path := p.Host.ConfDir + "/spark-defaults.conf"; p.Host.ConfDir != "" && fileutil.IsRegular(p.Host.Abs(path)) {
			p.readFile(path, true)
		}
	}
	named := p.flags.ExtraPropertiesFile
	if p.flags.PropertiesFile != nil {
		named = append([]string{*p.flags.PropertiesFile}, named...)
	}
	for _, path := range named {
		if fileutil.IsRegular(uri.Absolute(p.Host.Dir, path)) {
			p.readFile(path, false)
		} else {
			p.problem(usageError("Invalid properties file '%s'.", path))
		}
	}
	for _, flag := range p.Flags {
		if flag.IsConf {
			p.setting(withoutCR(flag.ConfKey), withoutCR(flag.Value), flag.Name)
		}
	}
	for key, value := range given {
		override(p.Firesteel.Keys, key, value.Text, value.Origin)
	}
}

func (p *parser) readFile(path string, defaults bool) {
	loaded, err := javaprops.Load(uri.Absolute(p.Host.Dir, path))
	if err != nil {
		p.problem(usageError("%v", err))
		return
	}
	file := File{Path: loaded.Path, Text: loaded.Text, Settings: map[string]string{}, Defaults: defaults, Recoded: loaded.Recoded}
	for _, entry := range lastUses(loaded.Entries) {
		text := sparkconf.Trim(entry.Value)
		// The launcher trims all control characters, and Spark keeps the line
		// breaks that an escape put at either end.
		if strings.ContainsAny(entry.Value, "\r\n") {
			text = strings.TrimFunc(entry.Value, func(r rune) bool { return r <= ' ' && r != '\r' && r != '\n' })
		}
		file.Settings[entry.Key] = text
		p.setting(entry.Key, text, loaded.Path+":"+strconv.Itoa(entry.Line))
	}
	p.Files = append(p.Files, file)
}

// lastUses drops all but the last few entries of each key, which are enough to
// show what a value overrode.
func lastUses(entries []javaprops.Entry) (kept []javaprops.Entry) {
	const maxUses = 10
	uses := map[string]int{}
	for _, entry := range slices.Backward(entries) {
		if uses[entry.Key] < maxUses {
			uses[entry.Key]++
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (p *parser) setting(key, text, origin string) {
	switch ourKey, isOurs := strings.CutPrefix(key, ourPrefix); {
	case isOurs:
		override(p.Firesteel.Keys, ourKey, text, origin)
	case strings.HasPrefix(key, "spark."):
		override(p.Conf, key, text, origin)
	default:
		override(p.Ignored, key, text, origin)
	}
}

// formerKeys are read when neither the flag nor its key is set.
var formerKeys = map[string]string{
	"spark.kerberos.keytab":    "spark.yarn.keytab",
	"spark.kerberos.principal": "spark.yarn.principal",
}

// mergeOptions gives each flag with a key its value: flag, setting, variable.
func (p *parser) mergeOptions() {
	for _, flag := range p.flags.list {
		key, variable := flag.Tag.Get("key"), flag.Tag.Get("var")
		if key == "" || ours(flag) {
			continue
		}
		if text, ok := p.Host.Vars[variable]; ok && variable != "" {
			override(p.Options, key, text, "$"+variable)
		}
		for _, name := range []string{formerKeys[key], key} {
			if value, ok := p.Conf[name]; ok {
				if old, ok := p.Options[key]; ok && value.Overrode == nil {
					value.Overrode = &old
				}
				p.Options[key] = value
			}
		}
		if given := flag.given(); given != nil && !flag.Tag.Has("conf") {
			text := withoutCR(*given)
			if flag.Tag.Has("paths") {
				text = uri.ResolveList(p.Host.Dir, text)
			}
			override(p.Options, key, text, "--"+flag.Name)
		}
	}
	p.ProxyUser, p.Supervise, p.Verbose = p.flags.ProxyUser, p.flags.Supervise, p.flags.Verbose
	if name, ok := p.Host.Vars["SPARK_YARN_APP_NAME"]; ok && strings.HasPrefix(p.Master(), "yarn") {
		if _, named := p.Options["spark.app.name"]; !named {
			override(p.Options, "spark.app.name", name, "$SPARK_YARN_APP_NAME")
		}
	}
}

// findExamples makes the examples jar the application, and all jars beside it
// the default of --jars.
func (p *parser) findExamples() {
	dir := p.Host.Home + "/examples/jars"
	if !fileutil.IsRegular(p.Host.Abs(p.Host.Home + "/RELEASE")) {
		dir = p.Host.Home + "/examples/target/scala-" + p.Host.Scala + "/jars"
	}
	dir = uri.Absolute(p.Host.Dir, dir)
	names, err := p.Host.List(dir)
	if err != nil {
		p.problem(fmt.Errorf("Examples jars directory '%s' does not exist.", dir))
		return
	}
	var jars []string
	for _, name := range names {
		jars = append(jars, dir+"/"+name)
		if strings.HasPrefix(name, "spark-examples") && p.Resource == nil {
			p.Resource = new(dir + "/" + name)
		}
	}
	if p.Resource == nil {
		p.problem(fmt.Errorf("Failed to find examples' main app jar in %s.", filepath.Clean(dir)))
	}
	p.ExampleJars = strings.Join(jars, ",")
	if p.flags.Jars == nil {
		override(p.Options, "spark.jars", uri.ResolveList(p.Host.Dir, p.ExampleJars), "--jars")
	}
}
