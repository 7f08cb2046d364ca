package kubernetes

import (
	"context"
	"iter"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
)

const driverSelector = manifest.RoleLabel + "=driver"

// List yields the drivers in the namespace that a submission would go to. A pod
// does not record who made it, so the namespace stands for the user.
func (c *client) List(ctx context.Context, filter cluster.Filter) iter.Seq2[cluster.Status, error] {
	selector := driverSelector
	if filter.RunID != "" {
		selector += "," + manifest.RunIDKey + "=" + manifest.RunIDHash(filter.RunID)
	}
	return func(yield func(cluster.Status, error) bool) {
		for p, err := range kubeapi.List[pod](ctx, c.api, podRef(c.namespace(), ""), selector) {
			if err != nil {
				yield(cluster.Status{}, explain(err))
				return
			}
			if !yield(p.status(), nil) {
				return
			}
		}
	}
}
