package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/diag"
)

const (
	// makerGrace is how long the maker of a half-made job is given to finish it.
	makerGrace = 5 * time.Second
	// departureTimeout bounds the wait for a deleted pod to go, which takes its grace period.
	departureTimeout = 10 * time.Minute
	// The pause between two looks at a pod doubles from the first to the last.
	firstLookPause, lastLookPause = 20 * time.Millisecond, time.Second
	// maxContests bounds how often a caller competes for a name that keeps changing hands.
	maxContests = 20
)

// runOnce is run for a job with a run id.
//
// The id is held by the pod that is named after it, and the server admits one
// pod of a name. Its maker creates the ConfigMap with the driver's settings last,
// so the pod can start only when the job is whole. A caller that finds the name taken:
//
//   - attaches, if the job is whole and has not failed;
//   - deletes a pod that has failed, waits until it has gone, and competes again;
//   - gives the maker of a half-made job some time, and then creates an empty
//     ConfigMap, the fence, in place of the settings. The server admits only one
//     of the two, so either the job is whole, or its pod can never start and is deleted.
func (t *transaction) runOnce(ctx context.Context) (*driver, error) {
	// A look first saves uploads that would be made for nothing.
	if len(t.Uploads)+len(t.Prerequisites) > 0 {
		if holder, err := t.settle(ctx); err != nil || holder != nil {
			return t.join(ctx, holder, err)
		}
	}
	if err := t.stage(ctx); err != nil {
		return nil, err
	}
	for range maxContests {
		began := time.Now()
		err := t.createPod(ctx)
		if err == nil {
			return t.completeOnce(ctx, began)
		} else if !errors.Is(err, cluster.ErrAlreadyExists) {
			return nil, err
		}
		if holder, err := t.settle(ctx); err != nil || holder != nil {
			return t.join(ctx, holder, err)
		}
	}
	return nil, cluster.Mark(fmt.Errorf("%s keeps changing hands", t.id()), cluster.ErrRetryable)
}

// completeOnce makes sure, if it took long enough for that, that nobody has replaced the job.
func (t *transaction) completeOnce(ctx context.Context, began time.Time) (*driver, error) {
	d, err := t.complete(ctx)
	if err != nil || time.Since(began) < makerGrace {
		return d, err
	}
	current, err := t.refresh(ctx, t.pod)
	if err == nil && !current.deleted {
		var whole bool
		if whole, err = t.hasSettings(ctx, current); whole {
			return d, nil
		}
	}
	// Other callers may rely on the pod by now, so it is not ours to withdraw.
	if t.pod = nil; err != nil && !notFound(err) {
		t.unsettled = true
		return nil, err
	}
	// The objects' names are spent, so this caller can only wait for the winner.
	for range makerGrace / lastLookPause {
		if holder, err := t.settle(ctx); err != nil || holder != nil {
			return t.join(ctx, holder, err)
		}
		_ = clock.Sleep(ctx, lastLookPause) // The next look reports the end of ctx.
	}
	return nil, cluster.Mark(fmt.Errorf("%s was deleted before it could start", t.id()), cluster.ErrRetryable)
}

// join follows another caller's driver, and removes what was staged for ours.
func (t *transaction) join(ctx context.Context, holder *pod, err error) (*driver, error) {
	if err != nil {
		return nil, err
	}
	t.unstage(ctx)
	t.Log.Printf("%s has this run id and is %s, so no other driver is submitted", holder.id(), holder.status().State)
	d := newDriver(t.client, holder, t.AppName, submitted)
	d.introduce()
	return d, nil
}

// settle returns the pod of a whole job that has the run id and has not failed,
// or nil once the name is free.
func (t *transaction) settle(ctx context.Context) (*pod, error) {
	var uid string
	var firstSeen time.Time
	for pause := firstLookPause; ; pause = min(2*pause, lastLookPause) {
		holder := new(pod)
		if err := t.api.Get(ctx, refTo(t.Pod), holder); notFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if holder.Metadata.UID != uid {
			uid, firstSeen, pause = holder.Metadata.UID, time.Now(), firstLookPause
		}
		usable, err := t.examine(ctx, holder, time.Since(firstSeen))
		if err == nil && usable {
			return holder, nil
		}
		if err == nil {
			err = clock.Sleep(ctx, pause)
		}
		if err != nil {
			return nil, err
		}
	}
}

// examine reports whether a caller may attach to the holder. If not, it takes
// the next step towards a free name.
func (t *transaction) examine(ctx context.Context, holder *pod, seenFor time.Duration) (usable bool, err error) {
	switch phase := holder.status().Phase; {
	case holder.Metadata.Annotations[manifest.DigestKey] != t.digest:
		err := fmt.Errorf("the run id is taken by %s, which has another application or other arguments", holder.id())
		return false, diag.Hint(cluster.Mark(err, cluster.ErrAlreadyExists), "use another id; --kill %s ends that job and frees this one", holder.id())
	case phase == cluster.Succeeded:
		return true, nil
	case holder.Metadata.DeletionTimestamp != "" && seenFor > departureTimeout:
		return false, cluster.Mark(fmt.Errorf("%s is being deleted, and does not go away", holder.id()), cluster.ErrRetryable)
	case holder.Metadata.DeletionTimestamp != "":
		return false, nil
	case phase == cluster.Running:
		return true, nil
	case phase.Final():
		return false, t.deletePod(ctx, holder, nil)
	}
	switch whole, err := t.hasSettings(ctx, holder); {
	case whole:
		return true, nil
	case err == nil:
		return false, t.deletePod(ctx, holder, new(int64(0)))
	case !notFound(err):
		return false, err
	case seenFor < makerGrace:
		return false, nil
	}
	fence := manifest.Fence(t.Namespace, holder.confMap()).OwnedBy(holder.Metadata.Name, holder.Metadata.UID)
	if _, err = t.api.Create(ctx, refTo(fence), fence.Fields, nil); kubeapi.Of(err).Reason == kubeapi.AlreadyExists {
		err = nil // The next look tells who was first.
	}
	return false, err
}

// hasSettings is false for a fence, and fails with NotFound if there is no
// ConfigMap yet. It reads with an empty patch, since stock needs no right to get one.
func (t *transaction) hasSettings(ctx context.Context, p *pod) (bool, error) {
	var stored struct{ Data map[string]string }
	err := t.api.Patch(ctx, refTo(manifest.Object{Kind: manifest.ConfigMap, Namespace: t.Namespace, Name: p.confMap()}), struct{}{}, &stored)
	return stored.Data[manifest.PropertiesFile] != "", err
}
