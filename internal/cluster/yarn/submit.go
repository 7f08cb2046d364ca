package yarn

import (
	"context"
	"errors"
	"fmt"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/release"
)

func (j *job) Submit(ctx context.Context) (_ cluster.Driver, err error) {
	c := j.client
	// A client that waits for hours should not hold on to the NameNode.
	defer c.files.Close()
	// This is the last refusal, so it precedes every side effect.
	stagingRoot := c.stagingBase().Join(".sparkStaging")
	if err := c.files.CheckWrite(ctx, c.files.Qualify(stagingRoot)); err != nil {
		return nil, err
	}
	var mostMemory int64
	if j.id, mostMemory, err = c.manager.newApplication(ctx); err != nil {
		return nil, err
	}
	if release.YARNLogsNewID.In(c.Host.Version) {
		c.Log.Info(sparkLogger, "Application ID is assigned: %s", j.id)
	}
	j.staging = stagingRoot.Join(j.id.String())
	j.announceCaller()
	if err := j.checkMemory(mostMemory); err != nil {
		return nil, err
	}
	d, err := c.newDriver(j.id)
	if err != nil {
		return nil, err
	}
	if !j.settings.Bool("spark.yarn.preserve.staging.files", false) {
		d.staging = &j.staging
	}
	submission, err := j.prepare(ctx)
	if err == nil {
		err = d.launch(ctx, submission)
	}
	if err != nil {
		if !errors.Is(err, cluster.ErrOutcomeUnknown) {
			d.removeStaging(ctx)
		}
		return nil, err
	}
	return d, nil
}

// announceCaller names the application in the ResourceManager's audit log.
func (j *job) announceCaller() {
	if !j.hadoop.Bool("hadoop.caller.context.enabled", false) {
		return
	}
	caller := "SPARK_CLIENT_" + j.id.String()
	if upstream, ok := j.settings.Lookup("spark.log.callerContext"); ok {
		caller += "_" + upstream
	}
	j.manager.setCaller(caller)
}

// launch submits the application and waits until the scheduler has accepted it.
func (d *driver) launch(ctx context.Context, submission wire.Message) error {
	d.client.Log.Info(sparkLogger, "Submitting application %s to ResourceManager", d.id)
	err := d.client.manager.submit(ctx, submission)
	if err != nil && !errors.Is(err, rpc.ErrReplyLost) {
		return err
	}
	// From here on, the application may be running.
	if err = d.awaitAdmission(ctx, submission); err != nil && ctx.Err() != nil {
		if err = d.withdraw(ctx); err == nil {
			return ctx.Err()
		}
	}
	if err != nil {
		return diag.Hint(fmt.Errorf("%w: %s may be running: %w", cluster.ErrOutcomeUnknown, d.id, err),
			"look that id up with --master yarn --status before you submit the job again")
	}
	if d.report.aborted() {
		return stockError("Failed to submit %s to YARN : %s", d.id, d.report.diagnostics)
	}
	d.client.Log.Info(hadoopLogger, "Submitted application %s", d.id)
	return nil
}

// mostResends bounds how often a submission is sent again.
const mostResends = 5

// awaitAdmission fails only if it cannot tell what became of the application.
func (d *driver) awaitAdmission(ctx context.Context, submission wire.Message) (err error) {
	for pause, resends := polling(), 0; ; {
		d.report, err = d.client.manager.report(ctx, d.id)
		switch {
		case notFound(err) && resends < mostResends:
			resends++
			if err = d.resend(ctx, submission); rejected(err) {
				d.report = report{state: failed, diagnostics: err.Error()}
				return nil
			}
		case err == nil && !d.report.admitting():
			return nil
		}
		if err == nil {
			err = pause.wait(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// rejected reports whether the active ResourceManager has said no.
func rejected(err error) bool {
	_, answered := errors.AsType[*rpc.RemoteError](err)
	return answered && !unserved(err)
}

// resend repeats a submission that the ResourceManager does not know. It takes
// an id only once, so a first request that is still on its way does no harm.
// But one that has restarted without recovery may have run the job already.
func (d *driver) resend(ctx context.Context, submission wire.Message) error {
	c := d.client
	if !c.hadoop.Bool("yarn.resourcemanager.recovery.enabled", false) {
		fresh, _, err := c.manager.newApplication(ctx)
		if err != nil {
			return err
		}
		if fresh.started != d.id.started {
			return errors.New("the ResourceManager has restarted and forgotten it")
		}
	}
	c.Log.Info(hadoopLogger, "Re-submit application %s with the same ApplicationSubmissionContext", d.id)
	if err := c.manager.submit(ctx, submission); !errors.Is(err, rpc.ErrReplyLost) {
		return err
	}
	return nil
}

// withdraw kills an application whose submission was interrupted. If the
// request for it arrives later still, it finds no staged files to start from.
func (d *driver) withdraw(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
	defer cancel()
	if err := d.Kill(ctx); !notFound(err) || d.staging == nil {
		return err
	}
	return nil
}
