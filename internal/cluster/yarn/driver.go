package yarn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A driver is one application.
type driver struct {
	client *client
	id     appID
	// staging is the folder to delete at the end, if any.
	staging *storage.Path

	waits, linksLogs bool
	interval         time.Duration
	logEvery         int

	// report is the latest one. Next has returned polls of them, and logged
	// all but the last unlogged.
	report          report
	polls, unlogged int
	// copied counts the bytes of each log file that Logs has passed on.
	copied map[string]int64
}

func (c *client) newDriver(id appID) (*driver, error) {
	settings := c.Settings()
	d := &driver{
		client: c, id: id, copied: map[string]int64{},
		waits:     settings.Bool("spark.yarn.submit.waitAppCompletion", true),
		linksLogs: settings.Bool("spark.yarn.includeDriverLogsLink", false),
		interval:  settings.Duration("spark.yarn.report.interval", time.Second, time.Millisecond),
		logEvery:  settings.Int("spark.yarn.report.loggingFrequency", 30),
	}
	if d.logEvery <= 0 {
		return nil, errors.New("spark.yarn.report.loggingFrequency: logging frequency should be positive")
	}
	return d, settings.Err()
}

func (d *driver) ID() string { return d.id.String() }

func (d *driver) Next(ctx context.Context) (cluster.Status, error) {
	log, before := d.client.Log, ""
	if d.polls++; d.polls > 1 {
		before = d.report.state
		if err := d.poll(ctx); err != nil {
			return cluster.Status{}, err
		}
	}
	changed := d.report.state != before
	if d.unlogged++; d.report.state == forgotten {
		log.Error(sparkLogger, "Application %s not found.", d.id)
	} else if changed || d.unlogged >= d.logEvery {
		log.Info(sparkLogger, "Application report for %s (state: %s)", d.id, d.report.state)
		if d.unlogged = 0; changed {
			log.Info(sparkLogger, "%s", d.report.details(d.logLinks(ctx)))
		}
	}
	return d.report.status(d.id), nil
}

func (d *driver) poll(ctx context.Context) error {
	if err := clock.Sleep(ctx, d.interval); err != nil {
		return err
	}
	latest, err := d.client.manager.report(ctx, d.id)
	switch {
	case notFound(err):
		latest = report{state: forgotten}
	case err != nil:
		return stockError("Failed to contact YARN for application %s. %w", d.id, err)
	}
	d.report = latest
	return nil
}

// logLinks are the extra lines of spark.yarn.includeDriverLogsLink.
func (d *driver) logLinks(ctx context.Context) (links [][2]string) {
	if !d.linksLogs || d.report.state != running {
		return nil
	}
	page, err := d.client.manager.logPage(ctx, d.report.attempt)
	if err != nil {
		d.client.Log.Warn(sparkLogger, "Unable to get driver log links for %s: %v", d.id, err)
		return nil
	}
	for _, file := range []string{"stdout", "stderr"} {
		links = append(links, [2]string{"Driver Logs (" + file + ")", fmt.Sprintf("%s/%s?start=-4096", page, file)})
	}
	return links
}

func (d *driver) Probe(ctx context.Context) (cluster.Status, error) {
	latest, err := d.client.manager.report(ctx, d.id)
	if notFound(err) {
		latest, err = report{state: forgotten}, nil
	}
	return latest.status(d.id), err
}

func (d *driver) Kill(ctx context.Context) error {
	if err := d.client.manager.kill(ctx, d.id); err != nil {
		return err
	}
	d.client.Log.Info(hadoopLogger, "Killed application %s", d.id)
	return nil
}

func (d *driver) StockWaits(status cluster.Status) bool { return d.waits && !status.Phase.Final() }

func (d *driver) Finish(ctx context.Context, last cluster.Status) error {
	if !last.Phase.Final() {
		return nil
	}
	d.removeStaging(ctx)
	switch r := d.report; {
	case !d.waits && d.polls == 1 && r.aborted():
		return stockError("Application %s finished with status: %s", d.id, r.state)
	case last.Phase == cluster.Succeeded:
		return nil
	case last.Phase != cluster.Failed:
		return stockError("Application %s is killed", d.id)
	case r.state == finished && r.verdict == undefined:
		return stockError("The final status of application %s is undefined", d.id)
	case r.diagnostics != "":
		d.client.Log.Error(sparkLogger, "Application diagnostics message: %s", r.diagnostics)
	}
	failure := stockError("Application %s finished with failed status", d.id)
	if err := d.printLogEnds(ctx); err != nil {
		return diag.Hint(failure, "the driver's log is out of reach (%v); try yarn logs -applicationId with the id above", err)
	}
	return failure
}

// cleanUpPatience bounds what is done after the caller's context has ended.
const cleanUpPatience = 30 * time.Second

// removeStaging works even if ctx has ended. The ApplicationMaster deletes
// the folder too, unless it is killed or never starts.
func (d *driver) removeStaging(ctx context.Context) {
	if d.staging == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
	defer cancel()
	switch removed, err := d.client.files.RemoveAll(ctx, d.client.files.Qualify(*d.staging)); {
	case err != nil:
		d.client.Log.Warn(sparkLogger, "Failed to cleanup staging dir %s: %v", *d.staging, err)
	case removed:
		d.client.Log.Info(sparkLogger, "Deleted staging directory %s", *d.staging)
	}
}
