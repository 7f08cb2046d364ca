package standalone

import (
	"context"
	"errors"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/cluster"
)

// The pause between two looks at a driver doubles from the first to the last.
const (
	firstPause = 125 * time.Millisecond
	lastPause  = time.Second
)

type driver struct {
	*client
	id         string
	voice      voice
	stockWaits bool

	// unread is a status that Attach has fetched for the first Next.
	unread *reply
	latest reply
	// pause is 0 until the first look.
	pause time.Duration
	survey
	offsets map[string]int64
}

func (d *driver) ID() string { return d.id }

func (d *driver) Next(ctx context.Context) (cluster.Status, error) {
	if d.pause == 0 {
		d.pause = firstPause
		if d.latest = d.firstLook(ctx); ctx.Err() != nil {
			return cluster.Status{}, ctx.Err()
		}
		d.voice.first(d.id, d.latest)
		return d.latest.status(d.id), nil
	}
	if err := clock.Sleep(ctx, d.pause); err != nil {
		return cluster.Status{}, err
	}
	d.pause = min(2*d.pause, lastPause)
	answer, err := d.persist(ctx, (*master).status)
	if err != nil {
		if ctx.Err() == nil {
			err = d.voice.lost(err)
		}
		return cluster.Status{}, err
	}
	d.latest = answer
	status := answer.status(d.id)
	d.resurvey(ctx)
	if status.URL = d.logPage(); status.Phase == cluster.Pending {
		status.Reason = d.obstacle
	}
	return status, nil
}

// firstLook rides out any fault at once: the master has the driver, and a failure now would
// make the caller submit it again.
func (d *driver) firstLook(ctx context.Context) reply {
	if d.unread != nil {
		return *d.unread
	}
	answer, err := d.ask(ctx, (*master).status, d.id)
	if err != nil && ctx.Err() == nil {
		d.Log.Printf("warning: %s was accepted, but no master tells its state", d.id)
		return reply{Action: statusResponse, SubmissionID: d.id, Success: true, DriverState: "SUBMITTED"}
	}
	return answer
}

// persist asks until a master leads again, as after a restart or an election.
func (d *driver) persist(ctx context.Context, q question) (reply, error) {
	for start, warned := time.Now(), false; ; warned = true {
		answer, err := d.ask(ctx, q, d.id)
		if err == nil || ctx.Err() != nil || time.Since(start) >= d.patience {
			return answer, err
		}
		if !warned {
			d.Log.Printf("warning: no master in %s is available; trying again for up to %s", d.Master, d.patience)
		}
		if slept := clock.Sleep(ctx, lastPause); slept != nil {
			return reply{}, errors.Join(slept, err)
		}
	}
}

func (d *driver) Probe(ctx context.Context) (cluster.Status, error) {
	d.disconnect()
	answer, err := d.ask(ctx, (*master).status, d.id)
	return answer.status(d.id), err
}

// Kill does not mind a driver that has ended already.
func (d *driver) Kill(ctx context.Context) error {
	_, err := d.persist(ctx, (*master).kill)
	return err
}

func (d *driver) StockWaits(s cluster.Status) bool { return d.stockWaits && !s.Phase.Final() }

func (d *driver) Finish(context.Context, cluster.Status) error { return d.voice.last(d.id, d.latest) }
