package yarn

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// A taggedRun finds the application of stock's client by a tag of its own.
type taggedRun struct {
	*client
	tag        string
	monitoring monitoring
}

func (c *client) Delegate(ctx context.Context) (cluster.Delegation, error) {
	monitoring, err := readMonitoring(c.Settings())
	if err != nil {
		return nil, err
	}
	d := &taggedRun{c, "firesteel-" + strings.ToLower(rand.Text()), monitoring}
	if _, err := d.Find(ctx, ""); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *taggedRun) Settings() map[string]string {
	return map[string]string{
		"spark.yarn.submit.waitAppCompletion": "false",
		keyTags:                               strings.TrimPrefix(d.Conf[keyTags]+","+d.tag, ","),
	}
}

func (d *taggedRun) Find(ctx context.Context, _ string) (cluster.Driver, error) {
	rm := d.rm.fresh()
	defer rm.close()
	for r, err := range rm.applications(ctx, wire.Message(nil).Text(queryTags, d.tag)) {
		if err != nil {
			return nil, err
		}
		found := d.newDriver(r.id, d.monitoring)
		found.report = r
		if staging := stagingRoot(d.Target, d.files, d.user.Short).Join(r.id.String()); d.checkStaging(d.files.Qualify(staging)) == nil {
			found.staging = d.monitoring.stagingToDelete(staging)
		}
		return found, nil
	}
	return nil, nil
}
