package args

import (
	"context"
	"fmt"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// ClassHost returns the Host that spark-class runs any class but SparkSubmit
// on: the one that spark.firesteel.profile in spark-defaults.conf makes of it.
//
// Deprecated: only for Firesteel's own use.
func ClassHost(ctx context.Context, host *env.Host) (*env.Host, error) {
	p := newParser(host, &flagSet{})
	p.mergeSettings() // The class reports a broken file itself, if it reads one.
	return p.profiledHost(ctx)
}

// profiledHost applies spark.firesteel.profile. A value from a file that does
// not fit is passed over, so that one line cannot stop a site's jobs.
func (p *parser) profiledHost(ctx context.Context) (*env.Host, error) {
	version := p.Host.Version
	if profile := p.Firesteel.Keys["profile"]; profile.Text != "" && p.Host.Home != "" && version != "" {
		if err := release.CheckProfile(p.Host.Build(), profile.Text); err == nil {
			version = profile.Text
		} else if profile.FromFile() {
			p.Firesteel.Warnings = append(p.Firesteel.Warnings, fmt.Sprintf("%s is ignored: %v", p.Firesteel.Name("profile"), err))
		} else {
			return nil, usageError("Invalid %s: %v.", p.Firesteel.Name("profile"), err)
		}
	}
	if !release.Profiled(version, p.Host.Vars) {
		return p.Host, nil
	}
	return p.Host.WithProfile(ctx, version)
}

// chooseRelease lets spark.firesteel.sparkVersion stand in for an install. An
// install of another release is of no use to a cluster client, so it is set aside.
func (p *parser) chooseRelease() {
	named, ok := p.Firesteel.Keys["sparkVersion"]
	toCluster := p.Action == Status || p.Action == Kill || p.Action == List || p.Cluster()
	if !ok || named.Text == p.Host.Version || p.Host.Version != "" && !toCluster {
		return
	}
	if release.Known(named.Text) {
		p.Host = p.Host.WithRelease(named.Text)
	} else {
		p.ourProblems = append(p.ourProblems, diag.Hint(
			usageError("Invalid %ssparkVersion (%s): %q.", ourPrefix, named.Origin, named.Text),
			"name a whole release, such as %s.0, of one of these lines: %s",
			release.Lines[len(release.Lines)-1], strings.Join(release.Lines, ", ")))
	}
}
