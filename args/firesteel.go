package args

import (
	"maps"
	"slices"
	"time"
)

const ourPrefix = "spark.firesteel."

// clusterKeys mean nothing to a driver that runs here.
var clusterKeys = []string{"wait", "startTimeout", "timeout", "killOnSignal", "logs"}

// FiresteelKeys lists the spark.firesteel.* keys, without that prefix.
func FiresteelKeys() []string {
	return append([]string{"route", "sparkVersion", "resolver", "useArchive", "yarn.libCache"}, clusterKeys...)
}

// applyOurs decodes our flags, and the keys that stand for them.
func (p *parser) applyOurs(flags []use) {
	keys := p.Firesteel.Keys
	// One line in spark-defaults.conf must not break every shell, nor make a
	// scheduler's --status hang.
	if p.Action != Submit || !p.Cluster() {
		maps.DeleteFunc(keys, func(key string, value Value) bool {
			return value.FromFile() && (slices.Contains(clusterKeys, key) || p.Action == Submit && key == "route" && value.Text == "native")
		})
	}
	for _, given := range flags {
		if key := given.flag.Tag.Get("key"); key != "" {
			override(keys, key, given.value, "--"+given.flag.Name)
		} else if err := set(given.flag, given.value); err != nil {
			p.ourProblem("%v", err)
		}
	}
	for _, flag := range p.flags.list {
		if value, ok := keys[flag.Tag.Get("key")]; ok && ours(flag) && flag.Tag.Has("key") {
			if err := set(flag, value.Text); err != nil && value.Origin == "--"+flag.Name {
				p.ourProblem("%v", err)
			} else if err != nil {
				p.ourProblem("%s (%s): %v", keyOf(flag), value.Origin, err)
			}
		}
	}
	g := &p.flags.grammar
	p.Firesteel = Firesteel{
		DryRun: g.DryRun, JSON: g.JSON, Warm: g.Warm, Wait: g.Wait, KillOnSignal: g.KillOnSignal, Logs: g.Logs,
		StartTimeout: time.Duration(g.StartTimeout), Timeout: time.Duration(g.Timeout), Route: "auto", Keys: keys,
	}
	if g.Route != nil {
		if p.Firesteel.Route = *g.Route; !slices.Contains([]string{"auto", "native", "jvm", "direct"}, *g.Route) {
			p.ourProblem("%s must be auto, native, jvm or direct, but was %q.", p.Firesteel.Name("route"), *g.Route)
		}
	}
	p.chooseOurAction()
}

func (p *parser) ourProblem(format string, a ...any) {
	p.ourProblems = append(p.ourProblems, usageError(format, a...))
}

func (p *parser) chooseOurAction() {
	g := &p.flags.grammar
	for _, action := range []struct {
		flag  string
		asked bool
		Action
	}{
		{"--doctor", g.Doctor, Doctor}, {"--install", g.Install, Install},
		{"--uninstall", g.Uninstall, Uninstall}, {"--completion", g.Completion != nil, Completion},
	} {
		switch {
		case !action.asked || p.Action == Help:
		case p.Action != Submit:
			p.ourProblem("%s cannot be combined with another action.", action.flag)
		case g.DryRun || g.JSON || g.Warm || p.Firesteel.Waiting() != "" && !p.Cluster():
			p.ourProblem("%s takes none of Firesteel's other flags.", action.flag)
		default:
			p.Action = action.Action
		}
	}
	if p.Action == Completion {
		p.Operand = *g.Completion
	}
}

// Name tells how a key of Keys was set, for a message: the flag, or the key
// and its origin.
func (f Firesteel) Name(key string) string {
	if value := f.Keys[key]; value.FromFile() || value.Origin == "--conf" {
		return ourPrefix + key + " (" + value.Origin + ")"
	}
	return f.Keys[key].Origin
}

// Waiting names the first setting in force that needs a process to stay with a
// submission in cluster mode, or is empty.
func (f Firesteel) Waiting() string {
	for i, on := range []bool{f.Wait, f.StartTimeout > 0, f.Timeout > 0, f.KillOnSignal, f.Logs} {
		if on {
			return f.Name(clusterKeys[i])
		}
	}
	return ""
}
