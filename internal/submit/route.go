// Package submit chooses how a command line is carried out: by a native client,
// by Spark's SparkSubmit, or by a JVM that starts at the application's main.
package submit

import (
	"context"
	"errors"
	"fmt"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/launcher"
)

// The routes.
const (
	Native = "native"
	JVM    = "jvm"
	Direct = "direct"
)

// A Choice is a route, and what is needed to take it.
type Choice struct {
	Route, Reason string
	// Fallback is true if a native client was wanted and could not be had.
	Fallback bool
	// Plan is nil for --status and --kill, and for a release with no profile.
	Plan *launcher.Plan
	// Client is set on the native route. It has accepted the plan, and the
	// caller closes it.
	Client   cluster.Client
	Prepared cluster.Prepared
	// PackageJars are the jars of --packages, if they were resolved here.
	PackageJars []string
}

// Choose plans a submission, --status or --kill, and picks its route. Apart
// from resolving --packages it has no side effect.
//
// Under --route native, the error wraps a *diag.NeedsJVM if that is the problem.
func Choose(ctx context.Context, a *args.Arguments, log *sparklog.Logger) (*Choice, error) {
	c := &Choice{}
	if a.Host.Version == "" {
		if err := launcher.CheckInstall(a.Host); err != nil {
			return nil, err
		}
	}
	if !a.Profiled() {
		return c, c.FallBack(a, fmt.Sprintf("Firesteel has no profile for this build of Spark (%s), so its own launcher is asked", a.Host.Version))
	}
	if a.Action == args.Submit {
		if err := c.prepare(ctx, a, log); a.ViaShell() {
			// The shell may never start a JVM, so what is wrong with the plan may not matter.
			return c, c.takeJVM(a, "the shell starts its own JVM")
		} else if err != nil {
			return nil, err
		}
	}
	switch wanted := a.Firesteel.Route; {
	case wanted == Direct && c.Plan != nil:
		err := launcher.CheckDirect(a, c.Plan)
		if err == nil {
			c.Route, c.Reason = Direct, "asked for by "+a.Firesteel.Name("route")
			return c, c.checkFlags(a)
		} else if !a.Firesteel.Keys["route"].FromFile() {
			return nil, cannotHonour(a.Firesteel.Name("route"), err.Error())
		}
	case wanted == JVM:
		return c, c.takeJVM(a, "asked for by "+a.Firesteel.Name("route"))
	}
	if c.Plan != nil && !c.Plan.Cluster {
		return c, c.takeJVM(a, "in client mode this process becomes the driver")
	}
	return c, c.tryNative(ctx, a, log)
}

func (c *Choice) tryNative(ctx context.Context, a *args.Arguments, log *sparklog.Logger) (err error) {
	err = c.connect(ctx, a, log)
	if needs, ok := errors.AsType[*diag.NeedsJVM](err); ok {
		return c.FallBack(a, needs.Reason)
	} else if err != nil {
		return err
	}
	c.Route, c.Reason = Native, "Firesteel's own client can do all of this"
	return c.checkFlags(a)
}

// FallBack turns to the jvm route, unless a flag rules that out.
func (c *Choice) FallBack(a *args.Arguments, reason string) error {
	c.Fallback, c.Client, c.Prepared = a.Action != args.Submit || a.Cluster(), nil, nil
	return c.takeJVM(a, reason)
}

func (c *Choice) takeJVM(a *args.Arguments, reason string) error {
	c.Route, c.Reason = JVM, reason
	if wanted := a.Firesteel.Route; wanted == Native || wanted == Direct && !a.Firesteel.Keys["route"].FromFile() {
		return cannotHonour(a.Firesteel.Name("route"), reason)
	}
	if err := launcher.CheckInstall(a.Host); err != nil {
		return diag.Hint(err, "the jvm route is needed: %s", reason)
	}
	return c.checkFlags(a)
}

// checkFlags makes sure that no flag of ours is dropped: after exec, nothing is
// left to enforce one.
func (c *Choice) checkFlags(a *args.Arguments) error {
	ours := a.Firesteel
	switch {
	case c.Route != Native && ours.Waiting() != "":
		return cannotHonour(ours.Waiting(), c.Reason)
	case c.Route != Native && ours.JSON && !ours.DryRun:
		return cannotHonour("--json", c.Reason)
	case ours.Warm && (c.Plan == nil || c.Plan.Cluster):
		return &args.UsageError{Message: "--warm applies to a job in client mode, on a Spark release that has a profile."}
	}
	return nil
}

// refusal reads as a usage error, and tells a Go program that a JVM is needed.
type refusal struct {
	usage *args.UsageError
	needs *diag.NeedsJVM
}

func (r refusal) Error() string   { return r.usage.Error() }
func (r refusal) Unwrap() []error { return []error{r.usage, r.needs} }

func cannotHonour(flag, reason string) error {
	return refusal{
		&args.UsageError{Message: fmt.Sprintf("%s cannot be honoured: %s. Nothing was submitted.", flag, reason)},
		&diag.NeedsJVM{Reason: reason},
	}
}
