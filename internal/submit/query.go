package submit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// Attach returns the driver of an earlier submission.
func (c *Call) Attach(ctx context.Context, id string) (cluster.Driver, error) {
	return withDeadline(ctx, c, func(ctx context.Context) (cluster.Driver, error) { return c.client.Attach(ctx, id) })
}

// Status carries out --status. See cluster.Client for an id that is not known.
func (c *Call) Status(ctx context.Context) ([]cluster.Status, error) {
	return c.query(ctx, c.client.Status)
}

// Kill carries out --kill, and returns what it asked the cluster to kill.
func (c *Call) Kill(ctx context.Context) ([]cluster.Status, error) {
	return c.query(ctx, c.client.Kill)
}

func (c *Call) query(ctx context.Context, ask func(context.Context, string) ([]cluster.Status, error)) ([]cluster.Status, error) {
	statuses, err := withDeadline(ctx, c, func(ctx context.Context) ([]cluster.Status, error) { return ask(ctx, c.Args.Operand) })
	for i, status := range statuses {
		statuses[i] = c.masked(status)
	}
	return statuses, err
}

func (c *Call) masked(status cluster.Status) cluster.Status {
	status.Name, status.URL, status.Reason = c.Redactor.Text(status.Name), c.Redactor.Text(status.URL), c.Redactor.Text(status.Reason)
	return status
}

// Tail carries out --tail. The log goes to Stdout or to Log.
func (c *Call) Tail(ctx context.Context, id string, toStdout bool) error {
	driver, err := c.Attach(ctx, id)
	if err != nil {
		return err
	}
	// A secret is recognised only in a whole line.
	var text bytes.Buffer
	err = driver.Tail(ctx, &text, *c.Args.Firesteel.Tail)
	_, written := driverLog{c, toStdout}.Write(text.Bytes())
	return stopped(ctx, cmp.Or(err, written))
}

// List carries out --list.
func (c *Call) List(ctx context.Context) iter.Seq2[cluster.Status, error] {
	ours := c.Args.Firesteel
	filter := cluster.Filter{RunID: ours.RunID}
	for phase := range cluster.Gone {
		if slices.Contains(ours.States, phase.String()) {
			filter.Phases = append(filter.Phases, phase)
		}
	}
	return func(yield func(cluster.Status, error) bool) {
		named, err := c.nameFilter()
		if err != nil {
			yield(cluster.Status{}, err)
			return
		}
		for status, err := range c.client.List(ctx, filter) {
			wanted := named(status.Name) && (filter.Phases == nil || slices.Contains(filter.Phases, status.Phase))
			if (wanted || err != nil) && !yield(c.masked(status), stopped(ctx, err)) {
				return
			}
		}
	}
}

// nameFilter takes the glob of --name. A name in the settings is for submissions.
func (c *Call) nameFilter() (func(string) bool, error) {
	glob := "*"
	if name := c.Args.Options["spark.app.name"]; name.Origin == "--name" {
		glob = name.Text
	}
	// A name is no path, so a wildcard matches a slash too.
	flatten := strings.NewReplacer("/", "\x00").Replace
	if _, err := path.Match(flatten(glob), ""); err != nil {
		return nil, &args.UsageError{Message: fmt.Sprintf("--name %q is not a valid glob.", glob)}
	}
	return func(name string) bool {
		matches, _ := path.Match(flatten(glob), flatten(name))
		return matches
	}, nil
}
