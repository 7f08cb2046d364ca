package kubernetes

import (
	"context"
	"fmt"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A transaction is one submission, and a record of what it has made so far.
type transaction struct {
	*client
	*manifest.Submission
	side  *hadoopSide
	files *storage.FS

	folders []storage.Path
	// fates has an entry for each of the Dependents.
	fates []fate
	pod   *pod
}

// A fate is what became of the request to create a dependent.
type fate int

const (
	absent fate = iota
	// made includes an object that may have been made, and is ours if so.
	made
	// found is a reusable object that was there before.
	found
)

func (t *transaction) Submit(ctx context.Context) (cluster.Driver, error) {
	if t.apiErr != nil {
		return nil, t.apiErr
	}
	t.files = storage.New(t.Host, t.side.conf, t.side.user)
	defer t.side.user.Close()
	defer t.files.Close()
	t.fates = make([]fate, len(t.Dependents))
	if err := t.run(ctx); err != nil {
		return nil, t.undo(ctx, advise(err))
	}
	t.adoptFound(ctx)
	return &driver{client: t.client, appName: t.AppName, first: t.pod, submitted: true}, nil
}

// run creates the pod only when all that it needs is there, where stock creates
// it first. So no pod waits for a ConfigMap, even if this process is killed.
func (t *transaction) run(ctx context.Context) error {
	if err := t.upload(ctx); err != nil {
		return err
	}
	if err := t.each(absent, func(i int) error { return t.create(ctx, i) }); err != nil {
		return err
	}
	if err := t.createPod(ctx); err != nil {
		return err
	}
	return t.each(made, func(i int) error { return t.handTo(ctx, i, t.pod.Metadata.UID) })
}

// each calls do, in parallel, for the dependents that have had a fate. It lets
// all calls end, since one that is cut short leaves its object in doubt.
func (t *transaction) each(which fate, do func(i int) error) error {
	var group errgroup.Group
	for i := range t.Dependents {
		if t.fates[i] == which {
			group.Go(func() error { return do(i) })
		}
	}
	return group.Wait()
}

func (t *transaction) create(ctx context.Context, i int) error {
	object := t.Dependents[i]
	err := t.api.Create(ctx, refTo(object), object.Fields, nil)
	failure := kubeapi.Of(err)
	exists := failure.Reason == kubeapi.AlreadyExists
	// After a lost reply, a name with our unique id can only be our own doing.
	if err == nil || failure.Doubt && (!object.Reusable || t.labelledOurs(ctx, object)) {
		t.fates[i] = made
	} else if exists && object.Reusable {
		t.fates[i] = found
	}
	if exists && t.fates[i] != absent {
		return nil
	}
	return err
}

// labelledOurs may have to read the object with an empty patch, since stock
// needs no right to get it.
func (t *transaction) labelledOurs(ctx context.Context, object manifest.Object) bool {
	var stored struct{ Metadata metadata }
	ctx = context.WithoutCancel(ctx)
	err := t.api.Get(ctx, refTo(object), &stored)
	if kubeapi.Of(err).Code == http.StatusForbidden {
		err = t.api.Patch(ctx, refTo(object), struct{}{}, &stored)
	}
	return err == nil && stored.Metadata.Labels[manifest.AppIDLabel] == t.AppID
}

// createPod is safe to retry, since the name admits one pod. If a reply is
// lost, the application's id tells whether that pod is ours.
func (t *transaction) createPod(ctx context.Context) error {
	var stored pod
	err := t.api.Create(ctx, refTo(t.Pod), t.Pod.Fields, &stored)
	if kubeapi.Of(err).Doubt {
		stored = pod{}
		switch lookup := t.api.Get(context.WithoutCancel(ctx), refTo(t.Pod), &stored); {
		case lookup == nil && stored.Metadata.Labels[manifest.AppIDLabel] == t.AppID:
			err = nil
		case lookup != nil && !notFound(lookup):
			return t.unknown(lookup)
		}
	}
	if err == nil {
		t.pod = &stored
	}
	return err
}

func (t *transaction) unknown(cause error) error {
	id := t.Namespace + ":" + t.Pod.Name
	return diag.Hint(fmt.Errorf("%w: %s may be running: %w", cluster.ErrOutcomeUnknown, id, cause),
		"look with --status %s before you submit again", id)
}

// handTo makes the pod with that uid the owner, which takes the object with it.
func (t *transaction) handTo(ctx context.Context, i int, uid string) error {
	owner := map[string]any{"apiVersion": manifest.Pod.APIVersion, "kind": manifest.Pod.Name, "name": t.Pod.Name, "uid": uid, "controller": true}
	patch := map[string]any{"metadata": map[string]any{"ownerReferences": []any{owner}}}
	return t.api.Patch(ctx, refTo(t.Dependents[i]), patch, nil)
}

// adoptFound does to a claim that was already there what stock does: it applies
// the manifest, and hands it to the pod. That comes last and is never undone,
// as deleting the pod would then delete somebody's data.
func (t *transaction) adoptFound(ctx context.Context) {
	err := t.each(found, func(i int) error {
		object := t.Dependents[i]
		if err := t.api.Patch(ctx, refTo(object), object.Fields, nil); err != nil {
			return err
		}
		return t.handTo(ctx, i, t.pod.Metadata.UID)
	})
	if err != nil {
		t.Log.Printf("warning: the driver uses a claim as it was: %v", err)
	}
}
