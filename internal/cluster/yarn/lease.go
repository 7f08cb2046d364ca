package yarn

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// Stock's client asks for an application id of its own, so its claim is first
// held by the tag that its job will have. One rename then decides the claim:
// whoever finds an application with that tag passes the claim to it, and whoever
// sees no sign of life for leaseTimeout releases it. The clock only decides when.
// The client stages inside the claim, and a release takes those files away, so
// an application that arrives later still cannot start.
const (
	beatInterval = 2 * time.Second
	leaseTimeout = 20 * time.Second
)

// beat shows that a pending claim's maker is alive, until stop is called.
func (r *run) beat(c *claim) (stop func()) {
	ctx, cancel := context.WithCancel(r.closed)
	var beating sync.WaitGroup
	beating.Go(func() {
		name := func(n int) storage.Path { return c.dir.Join(beatPrefix + strconv.Itoa(n)) }
		for n := 0; clock.Sleep(ctx, beatInterval) == nil; n++ {
			// A beat that fails costs at most the claim.
			_ = r.files.MkdirAll(ctx, name(n+1), 0o700)
			_, _ = r.files.RemoveAll(ctx, name(n))
		}
	})
	return func() {
		cancel()
		beating.Wait()
	}
}

// awaitLease returns a claim once it is held by an application, or is released for good.
func (r *run) awaitLease(ctx context.Context, c *claim) (_ *claim, err error) {
	alive := time.Now()
	for look := 0; strings.HasPrefix(c.holder, pendingPrefix); look++ {
		if look == 1 {
			r.Log.Printf("waiting for another caller that is submitting with this run id")
		}
		before, expired := c.marks, time.Since(alive) > leaseTimeout
		ended := false
		if expired {
			if ended, err = r.stockStagingIsEmpty(ctx, c); err != nil {
				return nil, err
			}
		}
		if c, err = r.decide(ctx, c, expired && !ended); err != nil {
			return nil, err
		} else if ended && strings.HasPrefix(c.holder, pendingPrefix) {
			return nil, r.forgotten("a job of a caller that has died")
		}
		if strings.HasPrefix(c.holder, pendingPrefix) {
			if err = clock.Sleep(ctx, leaseBackoff.Pause(look)); err == nil {
				c, err = r.claims.read(ctx, c.generation)
			}
		}
		if err != nil {
			return nil, err
		}
		if !slices.Equal(c.marks, before) {
			alive = time.Now()
		}
	}
	return c, r.fence(ctx, c)
}

// stockStagingIsEmpty reports whether stock's client has staged a job, whose ApplicationMaster has since deleted it.
func (r *run) stockStagingIsEmpty(ctx context.Context, c *claim) (bool, error) {
	jobs, err := r.files.List(ctx, c.dir.Join(stockStaging, r.user.Short, stagingFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && len(jobs) == 0, err
}

var leaseBackoff = clock.Backoff{First: 100 * time.Millisecond, Max: time.Second}

// decide passes a pending claim to its application. If there is none and its
// client is given up, it releases the claim.
func (r *run) decide(ctx context.Context, c *claim, givenUp bool) (*claim, error) {
	tag := strings.TrimPrefix(c.holder, pendingPrefix)
	app, found, err := r.findTagged(ctx, tag)
	switch {
	case err != nil:
		return nil, err
	case found:
		return r.claims.pass(ctx, c, app.id.String(), c.digest)
	case givenUp:
		return r.claims.pass(ctx, c, releasedPrefix+tag, c.digest)
	default:
		return c, nil
	}
}

// fence makes sure that no job of a released claim runs. Each caller does so,
// since the one that released it may have died.
func (r *run) fence(ctx context.Context, c *claim) error {
	tag, released := strings.CutPrefix(c.holder, releasedPrefix)
	if !released {
		return nil
	}
	staging := c.dir.Join(stockStaging)
	if _, err := r.files.RemoveAll(ctx, staging); err != nil {
		return err
	}
	// A file stops a client that was only held up. Without it, that client's parent kills the job.
	_ = r.files.Create(ctx, staging, storage.CreateOptions{Mode: 0o600}, func(io.Writer) error { return nil })
	app, found, err := r.findTagged(ctx, tag)
	if found && !app.ended() {
		return r.rm.kill(ctx, app.id)
	}
	return err
}

// void uses up the application id of a claim that was never submitted, which
// stock's client cannot complete. The placeholder has no container, and examine kills it.
func (r *run) void(ctx context.Context, c *claim) error {
	settings := r.Settings()
	err := r.rm.submit(ctx, wire.Message(nil).Bytes(submissionID, c.id.encode()).Bytes(submissionContainer, wire.Message{}).
		Text(submissionName, "abandoned claim of a run id").Text(submissionQueue, settings.String("spark.yarn.queue", "default")).
		Bool(submissionUnmanaged, true).Text(submissionType, "FIRESTEEL").Text(submissionTags, voidTag))
	if errors.Is(err, rpc.ErrReplyLost) {
		return nil // The next look tells.
	}
	if rejected(err) { // Perhaps since the maker has just submitted.
		if app, lookupErr := r.awaitSubmission(ctx, c.id, 0); lookupErr == nil && app.state != unknownID {
			return nil
		}
	}
	return err
}
