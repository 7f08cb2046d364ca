package kubernetes

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
)

// undoPatience bounds the cleaning up after a failure.
const undoPatience = 30 * time.Second

// undo removes what the transaction has made, and returns the error to report.
// While the pod may exist, everything that it needs stays.
func (t *transaction) undo(ctx context.Context, cause error) error {
	if errors.Is(cause, cluster.ErrOutcomeUnknown) {
		return cause
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoPatience)
	defer cancel()
	if t.pod != nil {
		if err := t.deletePod(ctx, t.pod, new(int64(0))); err != nil {
			return t.unknown(errors.Join(cause, err))
		}
	}
	_ = t.each(made, func(i int) error {
		if err := t.discard(ctx, i); err != nil {
			t.Log.Printf("warning: %s %s may be left behind: %v", t.Dependents[i].Kind.Name, t.Dependents[i].Name, err)
		}
		return nil
	})
	for _, folder := range t.folders {
		if _, err := t.files.RemoveAll(ctx, folder); err != nil {
			t.Log.Printf("warning: %s may be left behind: %v", folder, err)
		}
	}
	return cause
}

// discard deletes a dependent. Stock needs no right to do that, so without one
// the object gets an owner that does not exist, and the garbage collector takes it.
func (t *transaction) discard(ctx context.Context, i int) error {
	err := t.api.Delete(ctx, refTo(t.Dependents[i]), "", nil)
	if kubeapi.Of(err).Code == http.StatusForbidden {
		err = t.handTo(ctx, i, uuid.NewString())
	}
	if kubeapi.Of(err).Code == http.StatusNotFound {
		return nil
	}
	return err
}

// deletePod spares a newer pod of the same name. It is no error if the pod has gone.
func (c *client) deletePod(ctx context.Context, p *pod, grace *int64) error {
	err := c.api.Delete(ctx, p.ref(), p.Metadata.UID, grace)
	if code := kubeapi.Of(err).Code; code == http.StatusNotFound || code == http.StatusConflict {
		return nil
	}
	return err
}
