package args

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

const ourPrefix = "spark.firesteel."

// clusterKeys mean nothing to a driver that runs here.
var clusterKeys = []string{"wait", "startTimeout", "timeout", "killOnSignal", "logs", "quiet"}

// plainKeys have no flag, and a check of their value.
var plainKeys = map[string]func(string) error{
	"resolver":      oneOf("auto", "ivy"),
	"useArchive":    boolean,
	"yarn.libCache": boolean,
	"sparkVersion":  wholeRelease,
	"spareIdle":     func(text string) error { return new(duration).UnmarshalText([]byte(text)) },
	// profiledHost judges this one against the installed release.
	"profile": anyText,
	// These are judged by a job that uses them, which must not run without.
	"python.version":  anyText,
	"python.platform": anyText,
	"upload.path":     anyText,
}

func anyText(string) error { return nil }

func oneOf(allowed ...string) func(string) error {
	return func(text string) error {
		if slices.Contains(allowed, text) {
			return nil
		}
		last := len(allowed) - 1
		return fmt.Errorf("must be %s or %s, but was %q", strings.Join(allowed[:last], ", "), allowed[last], text)
	}
}

// notEmpty keeps an unset shell variable from turning a safeguard off.
func notEmpty(text string) error {
	if text == "" {
		return errors.New("must not be empty")
	}
	return nil
}

func boolean(text string) error {
	_, err := sparkconf.ParseBool(text)
	return err
}

func wholeRelease(text string) error {
	if release.Known(text) {
		return nil
	}
	return fmt.Errorf("must be a whole release of one of the lines %s, but was %q", strings.Join(release.Lines, ", "), text)
}

// FiresteelKeys lists the spark.firesteel.* keys, without that prefix.
//
// Deprecated: only for Firesteel's own use.
func FiresteelKeys() []string {
	return slices.Concat([]string{"requirements", "route", "runId", "spare"}, slices.Sorted(maps.Keys(plainKeys)), clusterKeys)
}

// applyOurs decodes our flags, and the keys that stand for them.
func (p *parser) applyOurs(flags []use) {
	keys := p.Firesteel.Keys
	for _, given := range flags {
		if key := given.flag.Tag.Get("key"); key != "" {
			override(keys, key, given.value, "--"+given.flag.Name)
		} else if err := set(given.flag, given.value); err != nil {
			p.ourProblem("%v", err)
		}
	}
	p.chooseOurAction()
	maps.DeleteFunc(keys, func(key string, value Value) bool { return value.FromFile() && !p.applies(key, value) })
	p.checkKey("runId", notEmpty)
	p.checkKey("route", oneOf("auto", "native", "jvm", "direct"))
	for _, key := range slices.Sorted(maps.Keys(plainKeys)) {
		// On the command line, chooseRelease judges a release, and useArchive takes any text.
		if keys[key].FromFile() || key != "sparkVersion" && key != "useArchive" {
			p.checkKey(key, plainKeys[key])
		}
	}
	for _, flag := range p.flags.list {
		if ours(flag) && flag.Tag.Has("key") {
			p.checkKey(flag.Tag.Get("key"), func(text string) error {
				if err := set(flag, text); err != nil {
					return errors.New(strings.TrimPrefix(err.Error(), "--"+flag.Name+": "))
				}
				return nil
			})
		}
	}
	g, f := &p.flags.grammar, &p.Firesteel
	f.DryRun, f.JSON, f.Manifests, f.Warm = g.DryRun, g.JSON, g.Manifests, g.Warm
	f.Wait, f.KillOnSignal, f.Logs = g.Wait, g.KillOnSignal, g.Logs
	f.StartTimeout, f.Timeout, f.Route = time.Duration(g.StartTimeout), time.Duration(g.Timeout), cmp.Or(keys["route"].Text, "auto")
	f.Quiet, f.RunID, f.States = g.Quiet, keys["runId"].Text, sparkconf.SplitList(strings.Join(g.State, ","))
	var idle duration
	_ = idle.UnmarshalText([]byte(keys["spareIdle"].Text)) // A bad value has been reported.
	f.Spare, f.SpareIdle = g.Spare, cmp.Or(time.Duration(idle), 30*time.Minute)
	if g.Tail != nil {
		lines, err := strconv.ParseUint(*g.Tail, 10, 31)
		if f.Tail = new(int(lines)); err != nil {
			p.ourProblem("--tail should be a number of lines, but was %q.", *g.Tail)
		}
	}
	p.checkOurCombination()
	p.inferYARN()
}

// checkKey reports a bad value. In a properties file that is only a warning,
// since one line there must not stop the jobs of a whole site.
func (p *parser) checkKey(key string, check func(string) error) {
	value, ok := p.Firesteel.Keys[key]
	if !ok {
		return
	}
	switch err := check(value.Text); {
	case err == nil:
	case value.FromFile():
		p.Firesteel.Warnings = append(p.Firesteel.Warnings, fmt.Sprintf("%s is ignored: it %v", p.Firesteel.Name(key), err))
		delete(p.Firesteel.Keys, key)
	default:
		p.ourProblem("%s %v.", p.Firesteel.Name(key), err)
	}
}

// applies reports whether a key from a properties file counts for this command
// line. It must not break a shell, make a scheduler's --status hang, or make a
// caller wait that has asked not to.
func (p *parser) applies(key string, value Value) bool {
	switch submits := p.Action == Submit; {
	case key == "route":
		return value.Text != "native" || !submits || p.Cluster()
	case key == "runId":
		// In spark-defaults.conf it would give all of a site's jobs one id.
		return submits && p.Cluster() && !p.Files[p.strength(value)].Defaults
	case !slices.Contains(clusterKeys, key):
		return true
	default:
		return submits && p.Cluster() && (key == "killOnSignal" || key == "quiet" || !p.waitDeclined(value))
	}
}

// waitDeclined reports whether a stronger source than that of a key says not to wait.
func (p *parser) waitDeclined(key Value) bool {
	stock := "spark.standalone.submit.waitAppCompletion"
	if master := p.Master(); strings.HasPrefix(master, "yarn") {
		stock = "spark.yarn.submit.waitAppCompletion"
	} else if strings.HasPrefix(master, "k8s") {
		stock = "spark.kubernetes.submission.waitAppCompletion"
	}
	return slices.ContainsFunc([]Value{p.Conf[stock], p.Firesteel.Keys["wait"]}, func(waits Value) bool {
		return strings.EqualFold(strings.TrimSpace(waits.Text), "false") && p.strength(waits) > p.strength(key)
	})
}

// strength orders the sources: the files, weakest first, and then the command line.
func (p *parser) strength(value Value) int {
	for i, file := range p.Files {
		if strings.HasPrefix(value.Origin, file.Path+":") {
			return i
		}
	}
	return len(p.Files)
}

func (p *parser) ourProblem(format string, a ...any) {
	p.ourProblems = append(p.ourProblems, usageError(format, a...))
}

// Name tells how a key of Keys was set, for a message: the flag, or the key
// and its origin.
//
// Deprecated: only for Firesteel's own use.
func (f Firesteel) Name(key string) string {
	if value := f.Keys[key]; value.FromFile() || value.Origin == "--conf" {
		return ourPrefix + key + " (" + value.Origin + ")"
	}
	return f.Keys[key].Origin
}

// Waiting names the first of WaitingKeys as Name does, or is empty.
//
// Deprecated: only for Firesteel's own use.
func (f Firesteel) Waiting() string {
	if keys := f.WaitingKeys(); len(keys) > 0 {
		return f.Name(keys[0])
	}
	return ""
}

// WaitingKeys lists the keys in force that need a process to stay with a
// submission in cluster mode.
//
// Deprecated: only for Firesteel's own use.
func (f Firesteel) WaitingKeys() (keys []string) {
	for i, on := range []bool{f.Wait, f.StartTimeout > 0, f.Timeout > 0, f.KillOnSignal, f.Logs, f.Quiet} {
		if on {
			keys = append(keys, clusterKeys[i])
		}
	}
	return keys
}
