package args

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// A parser holds one command line on its way to becoming Arguments.
type parser struct {
	*Arguments
	flags *flagSet
	// stockProblems are those that stock would find. With a release that has no
	// profile, they are for that release's launcher to judge.
	stockProblems, ourProblems []error
}

// Parse reads a spark-submit command line, without the program's name.
//
// The error holds every problem found, as a *multierror.Error. The Arguments
// are returned even then, as far as they could be read.
func Parse(host *env.Host, argv []string) (*Arguments, error) {
	p := &parser{flags: newFlagSet(), Arguments: &Arguments{
		Host: host, Conf: map[string]Value{}, Options: map[string]Value{}, Ignored: map[string]Value{},
		Firesteel: Firesteel{Keys: map[string]Value{}},
	}}
	ourFlags := p.scan(argv)
	p.mergeSettings()
	p.mergeOptions()
	p.chooseAction()
	p.applyOurs(ourFlags)
	p.chooseRelease()
	if p.Action >= Doctor || p.Profiled() || p.Host.Version == "" {
		p.checkForm()
		p.detectConnect()
		p.validate()
	} else {
		p.stockProblems = nil
	}
	p.dropCarriageReturns()
	problems := &multierror.Error{ErrorFormat: func(errs []error) string { return errors.Join(errs...).Error() }}
	return p.Arguments, multierror.Append(problems, slices.Concat(p.stockProblems, p.ourProblems)...).ErrorOrNil()
}

// Profiled reports whether Firesteel knows how this Spark launches. If it does
// not, the command line has not been checked.
func (a *Arguments) Profiled() bool { return release.Profiled(a.Host.Version, a.Host.Vars) }

func (p *parser) problem(err error) { p.stockProblems = append(p.stockProblems, err) }

// chooseAction follows stock, which acts on --help at once and reads no further
// after --version.
func (p *parser) chooseAction() {
	names := map[Action]string{Kill: "KILL", Status: "REQUEST_STATUS"}
	for _, flag := range p.Flags {
		switch action := stockActions[flag.Name]; action {
		case Help, Usage, Version:
			p.Action = action
			return
		case Status, Kill:
			if p.Action != Submit {
				p.problem(errors.New("Action cannot be both " + names[p.Action] + " and " + names[action] + "."))
			}
			p.Action, p.Operand = action, flag.Value
		}
	}
}

var stockActions = map[string]Action{
	"--help": Help, "--usage-error": Usage, "--version": Version, "--status": Status, "--kill": Kill,
}

// chooseRelease lets spark.firesteel.sparkVersion stand in for an install. An
// install of another release is of no use to a cluster client, so it is set aside.
func (p *parser) chooseRelease() {
	named, ok := p.Firesteel.Keys["sparkVersion"]
	toCluster := p.Action == Status || p.Action == Kill || p.Cluster()
	if !ok || named.Text == p.Host.Version || p.Host.Version != "" && !toCluster {
		return
	}
	if !release.Known(named.Text) {
		p.ourProblems = append(p.ourProblems, diag.Hint(
			usageError("Invalid %ssparkVersion (%s): %q.", ourPrefix, named.Origin, named.Text),
			"name a whole release, such as %s.0, of one of these lines: %s",
			release.Lines[len(release.Lines)-1], strings.Join(release.Lines, ", ")))
		return
	}
	host := *p.Host
	host.Home, host.Version = "", named.Text
	p.Host = &host
}

// dropCarriageReturns does what stock's spark-class does to every word on its
// way from the launcher to the JVM. Scripts saved with CRLF depend on it.
func (p *parser) dropCarriageReturns() {
	for _, word := range []*string{p.Resource, p.MainClass, p.ProxyUser, &p.Operand} {
		if word != nil {
			*word = withoutCR(*word)
		}
	}
	for i, arg := range p.AppArgs {
		p.AppArgs[i] = withoutCR(arg)
	}
}

func withoutCR(word string) string { return strings.ReplaceAll(word, "\r", "") }
