// Package maven resolves --packages to the jars that Spark's Ivy would choose,
// in Ivy's order and under Ivy's file names. Ivy reads a POM differently from
// Maven, and where the two disagree this package follows Ivy with a cold cache.
package maven

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A Request is what a submission says about packages.
type Request struct {
	// Packages, Exclusions and Repositories are comma-separated, as given.
	Packages, Exclusions, Repositories string
	// IvyHome is spark.jars.ivy.
	IvyHome string
	// Properties are the -D options of the JVM that stock would resolve in.
	Properties map[string]string
	// JavaVersion returns that JVM's version, such as 17.0.15. Few POMs ask.
	JavaVersion func() string
}

// Unsupported is the error of a request that only Spark's Ivy can resolve.
type Unsupported struct{ Reason string }

func (u *Unsupported) Error() string { return u.Reason }

func unsupported(format string, a ...any) error { return &Unsupported{fmt.Sprintf(format, a...)} }

// Resolve returns the paths of the jars, after downloading those that are
// missing. Any number of processes may resolve into one Ivy home at once.
func Resolve(ctx context.Context, host *env.Host, request Request, log *sparklog.Logger) ([]string, error) {
	if sparkconf.Trim(request.Packages) == "" {
		return nil, nil
	}
	roots, err := parsePackages(request.Packages)
	if err != nil {
		return nil, err
	}
	excluded, err := parseExclusions(request.Exclusions)
	if err != nil {
		return nil, err
	}
	system := newSystem(host, request)
	store := newStore(host, request, system, log)
	defer store.close()
	memo := memoOf(store, request, host.Version)
	if paths, ok := memo.recall(system); ok {
		return paths, nil
	}
	if name := system.foreignProperty(); name != "" {
		return nil, unsupported("-D%s is set", name)
	}

	g := newGraph(store, system, roots, excluded)
	wanted, err := g.resolve(ctx, release.IvyKeepsPlainJar.In(host.Version))
	if err != nil {
		return nil, explain(err)
	}
	paths, err := store.jars(ctx, wanted)
	if err != nil {
		return nil, explain(err)
	}
	if !g.loader.floating && !store.doubtful.Load() {
		memo.save(paths, system, g.loader.facts)
	}
	return paths, nil
}

// ivyHome is the folder that holds Ivy's cache and the resolved jars.
func ivyHome(host *env.Host, request Request, userHome string) string {
	if sparkconf.Trim(request.IvyHome) != "" {
		return host.Abs(request.IvyHome)
	}
	name := ".ivy2"
	if release.VersionedIvyHome.In(host.Version) {
		name = ".ivy2.5.2"
	}
	return host.Abs(cmp.Or(request.Properties["ivy.home"], filepath.Join(userHome, name)))
}

// A missing is the error of a file that no place could supply.
type missing struct {
	what     string
	attempts []attempt
}

type attempt struct {
	address string
	err     error
}

func (m *missing) Error() string {
	var text strings.Builder
	text.WriteString(m.what)
	for _, a := range m.attempts {
		fmt.Fprintf(&text, "\n    tried %s: %v", a.address, a.err)
	}
	return text.String()
}

func (m *missing) Unwrap() []error {
	errs := make([]error, len(m.attempts))
	for i, a := range m.attempts {
		errs[i] = a.err
	}
	return errs
}

// explain adds the way out to an error.
func explain(err error) error {
	var giveUp *Unsupported
	switch {
	case errors.As(err, &giveUp):
		return giveUp
	case errors.Is(err, errUnwritable):
		return diag.Hint(err, "name a folder that you can write to with --conf spark.jars.ivy=DIR")
	case errors.Is(err, errChecksum):
		return diag.Hint(err, "if the repository's checksum is at fault, --conf spark.firesteel.resolver=ivy resolves without checking")
	case errors.Is(err, errDenied):
		return diag.Hint(err, "credentials go in the address: --repositories https://USER:PASSWORD@HOST/PATH")
	case errors.Is(err, errAbsent):
		return diag.Hint(err, "check the coordinate, or add the repository that has it with --repositories")
	}
	return err
}
