package args

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/firesteel-spark/firesteel/env"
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
	return ParseContext(context.Background(), host, argv)
}

// ParseContext is Parse with a context, whose end stops what a vendor's
// spark-class does before it starts Java. Only such a script makes Parse run a program.
func ParseContext(ctx context.Context, host *env.Host, argv []string) (*Arguments, error) {
	p := merge(host, argv)
	if p.Action <= Doctor || p.Action == List {
		if profiled, err := p.profiledHost(ctx); err != nil {
			p.ourProblems = append(p.ourProblems, err)
		} else if profiled != host {
			warnings := p.Firesteel.Warnings
			p = merge(profiled, argv)
			p.Firesteel.Warnings = warnings
		}
	}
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

func newParser(host *env.Host, flags *flagSet) *parser {
	return &parser{flags: flags, Arguments: &Arguments{
		Host: host, Conf: map[string]Value{}, Options: map[string]Value{}, Ignored: map[string]Value{},
		Firesteel: Firesteel{Keys: map[string]Value{}},
	}}
}

// merge reads the command line, the files and the environment, and checks nothing
// that depends on the release.
func merge(host *env.Host, argv []string) *parser {
	p := newParser(host, newFlagSet())
	ourFlags := p.scan(argv)
	p.mergeSettings()
	p.mergeOptions()
	p.chooseAction()
	p.applyOurs(ourFlags)
	return p
}

// Profiled reports whether Firesteel knows how this Spark launches. If it does
// not, the command line has not been checked.
//
// Deprecated: only for Firesteel's own use.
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
