package standalone

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// A delegation finds the job of stock's client by the id in its log. A master
// keeps no mark of a driver, so if a site's log level hides the id, all that is
// left to go by is which drivers the master has gained.
type delegation struct {
	*client
	// before has the master's drivers, or unlisted why it does not tell them.
	before   []driverEntry
	unlisted error
}

func (c *client) Delegate(ctx context.Context) (cluster.Delegation, error) {
	if _, err := c.ask(ctx, (*master).status, unusedID); err != nil {
		return nil, err
	}
	d := &delegation{client: c}
	d.before, d.unlisted = c.drivers(ctx)
	return d, nil
}

func (d *delegation) Settings() map[string]string { return map[string]string{waitKey: "false"} }

func (d *delegation) Find(ctx context.Context, output string) (cluster.Driver, error) {
	return d.find(ctx, output, false)
}

func (d *delegation) Deduce(ctx context.Context, output string) (cluster.Driver, error) {
	// Stock's REST client exits with status 0 even if it was refused.
	return d.find(ctx, output, !strings.Contains(output, "ERROR"))
}

func (d *delegation) find(ctx context.Context, output string, submitted bool) (cluster.Driver, error) {
	// Over REST, stock never waits.
	waits := d.Target.Settings().Bool(waitKey, false) && d.leader().speaksRPC.Load()
	found := &driver{client: d.client, reporter: delegatedReporter{}, stockWaits: waits}
	if match := regexp.MustCompile(`successfully (?:created|submitted) as ([\w-]+)`).FindStringSubmatch(output); match != nil {
		found.id = match[1]
		return found, nil
	}
	switch gained, err := d.gained(ctx); {
	case err != nil:
		return nil, fmt.Errorf("it logged no id, and %w", err)
	case len(gained) == 0:
		return nil, nil
	case len(gained) == 1 && submitted:
		found.id = gained[0].ID
		return found, nil
	default:
		return nil, errors.New("it logged no id, and the master has new drivers; let log4j2.properties pass INFO for org.apache.spark.deploy")
	}
}

func (d *delegation) gained(ctx context.Context) ([]driverEntry, error) {
	if d.unlisted != nil {
		return nil, d.unlisted
	}
	old := map[string]bool{}
	for _, entry := range d.before {
		old[entry.ID] = true
	}
	after, err := d.drivers(ctx)
	return slices.DeleteFunc(after, func(entry driverEntry) bool { return old[entry.ID] }), err
}
