package kubernetes

import (
	"context"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/release"
)

const watcherLogger = "LoggingPodStatusWatcherImpl"

// A driver is a pod being followed.
type driver struct {
	*client
	appName string
	// first is the pod as it was created or attached to, and is never changed.
	first *pod
	// submitted is false after Attach.
	submitted bool

	latest        *pod
	announced     bool
	watch         *watcher
	lastHeartbeat time.Time
	log           logCursor
}

func (d *driver) ID() string { return d.first.id() }

func (d *driver) appID() string { return d.first.Metadata.Labels[manifest.AppIDLabel] }

func (d *driver) StockWaits(cluster.Status) bool { return d.waits && !d.latest.ended() }

func (d *driver) Probe(ctx context.Context) (cluster.Status, error) {
	pods, err := d.find(ctx, d.ID())
	if err != nil {
		return cluster.Status{}, err
	}
	return pods[0].status(), nil
}

func (d *driver) Kill(ctx context.Context) error {
	if d.first.deleted {
		return nil
	}
	return d.deletePod(ctx, d.first, d.grace)
}

func (d *driver) Next(ctx context.Context) (cluster.Status, error) {
	if d.latest == nil {
		d.latest = d.first
		// Without a wait, stock prints no block. Ours shows in a second call.
		if d.waits || !d.submitted {
			d.announce()
		}
		return d.latest.status(), nil
	}
	d.announce()
	if d.latest.ended() {
		return d.latest.status(), nil
	}
	if d.watch == nil || d.watch.stopped() {
		d.watch = d.startWatcher(ctx, d.latest)
	}
	select {
	case <-ctx.Done():
		return d.latest.status(), context.Cause(ctx)
	case err := <-d.watch.failure:
		return d.latest.status(), advise(err)
	case d.latest = <-d.watch.changes:
		if !d.latest.deleted {
			d.logState()
		}
	// At least once a second, so that the driver's log keeps coming.
	case <-time.After(min(time.Until(d.lastHeartbeat.Add(d.interval)), time.Second)):
		if time.Since(d.lastHeartbeat) >= d.interval {
			d.heartbeat()
		}
	}
	return d.latest.status(), nil
}

func (d *driver) announce() {
	if d.announced || d.latest.deleted {
		return
	}
	d.announced, d.lastHeartbeat = true, time.Now()
	d.logState()
	name := d.appName
	if release.PodWaitBrace.In(d.Host.Version) {
		name += "}"
	}
	d.Log.Info(watcherLogger, "Waiting for application %s with application ID %s and submission ID %s to finish...", name, d.appID(), d.ID())
}

func (d *driver) logState() {
	d.Log.Info(watcherLogger, "State changed, new state: %s", d.latest.describe())
}

func (d *driver) heartbeat() {
	d.lastHeartbeat = time.Now()
	d.Log.Info(watcherLogger, "Application status for %s (phase: %s)", d.appID(), d.latest.Status.Phase)
}

func (d *driver) Finish(context.Context, cluster.Status) error {
	switch {
	case d.announced:
		d.heartbeat()
		d.Log.Info(watcherLogger, "Container final statuses:\n\n%s", d.latest.describeContainers(1))
		d.Log.Info(watcherLogger, "Application %s with application ID %s and submission ID %s finished", d.appName, d.appID(), d.ID())
	case d.submitted:
		d.Log.Info("Client", "Deployed Spark application %s with application ID %s and submission ID %s into Kubernetes", d.appName, d.appID(), d.ID())
	}
	return nil
}
