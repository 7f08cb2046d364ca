package args

import (
	"slices"
	"strings"
)

// chooseOurAction finds the actions that stock does not have.
func (p *parser) chooseOurAction() {
	g := &p.flags.grammar
	for _, action := range []struct {
		flag  string
		asked bool
		Action
	}{
		{"--doctor", g.Doctor, Doctor}, {"--install", g.Install, Install}, {"--uninstall", g.Uninstall, Uninstall},
		{"--completion", g.Completion != nil, Completion}, {"--list", g.List, List}, {"--stop-spares", g.StopSpares, StopSpares},
	} {
		takesJSON := action.Action == Doctor || action.Action == List
		switch {
		case !action.asked || p.Action == Help:
		case p.Action != Submit:
			p.ourProblem("%s cannot be combined with another action.", action.flag)
		case g.DryRun || g.Warm || g.JSON && !takesJSON || p.waitsByFlag() && (action.Action == List || !p.Cluster()):
			p.ourProblem("%s takes none of Firesteel's other flags.", action.flag)
		default:
			p.Action = action.Action
		}
	}
	if p.Action == Completion {
		p.Operand = *g.Completion
	}
}

func (p *parser) waitsByFlag() bool {
	return slices.ContainsFunc(clusterKeys, func(key string) bool {
		origin := p.Firesteel.Keys[key].Origin
		return strings.HasPrefix(origin, "--") && origin != "--conf"
	})
}

// checkOurCombination refuses a flag of ours that would have no effect.
func (p *parser) checkOurCombination() {
	f := p.Firesteel
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{f.Manifests && (!f.DryRun || f.JSON), "--manifests goes with --dry-run, and not with --json."},
		{f.Manifests && f.RunID != "", "--manifests cannot hold the claim of a run id."},
		{f.Tail != nil && (p.Action != Status || f.Waiting() != ""), "--tail goes with --status, and with no flag that waits."},
		{len(f.States) > 0 && p.Action != List, "--state goes with --list."},
		{f.Keys["requirements"] == Value{Origin: "--requirements"}, "--requirements must not be empty."},
		{f.Keys["runId"].Origin == "--run-id" && p.Action != Submit && p.Action != List, "--run-id goes with a submission or with --list."},
	} {
		if rule.broken && p.Action != Help {
			p.ourProblem("%s", rule.message)
		}
	}
	for _, state := range f.States {
		if err := oneOf("pending", "running", "succeeded", "failed", "killed")(state); err != nil {
			p.ourProblem("--state %v.", err)
		}
	}
}

// inferYARN lets the id of a YARN application stand in for --master yarn.
func (p *parser) inferYARN() {
	master, named := p.Options["spark.master"]
	if (p.Action == Status || p.Action == Kill) && strings.HasPrefix(p.Operand, "application_") && (!named || master.FromFile()) {
		override(p.Options, "spark.master", "yarn", "--"+map[Action]string{Status: "status", Kill: "kill"}[p.Action])
	}
}
