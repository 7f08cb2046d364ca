package kubernetes

import (
	"cmp"
	"context"
	"regexp"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
)

// delegationLabel marks the pod that one run of stock's client creates.
const delegationLabel = "firesteel/submission"

// A delegation follows the pod that stock's client creates with its mark.
type delegation struct {
	*client
	mark string
}

// Delegate reads a pod that does not exist, which takes what following one does.
func (c *client) Delegate(ctx context.Context) (cluster.Delegation, error) {
	mark := uuid.NewString()
	if err := c.api.Get(ctx, podRef(c.namespace(), mark), nil); err != nil && !notFound(err) {
		return nil, explain(err)
	}
	return delegation{c, mark}, nil
}

func (d delegation) Settings() map[string]string {
	return map[string]string{waitKey: "false", "spark.kubernetes.driver.label." + delegationLabel: d.mark}
}

func (d delegation) Find(ctx context.Context, output string) (cluster.Driver, error) {
	p, err := d.findPod(ctx, output)
	if p == nil || err != nil {
		return nil, explain(err)
	}
	found := newDriver(d.client, p, cmp.Or(d.Conf["spark.app.name"], p.Metadata.Labels[manifest.AppNameLabel]), delegated)
	found.introduce()
	return found, nil
}

// findPod prefers the id that stock has logged, since stock needs no right to list pods.
func (d delegation) findPod(ctx context.Context, output string) (*pod, error) {
	if match := regexp.MustCompile(`submission ID ([a-z0-9-]+:[a-z0-9.-]+) into Kubernetes`).FindStringSubmatch(output); match != nil {
		pods, err := d.find(ctx, match[1])
		if err != nil {
			return nil, err
		}
		if p := pods[0]; p.deleted || p.Metadata.Labels[delegationLabel] == d.mark {
			return p, nil
		}
	}
	for p, err := range kubeapi.List[pod](ctx, d.api, podRef(d.namespace(), ""), delegationLabel+"="+d.mark) {
		return p, err
	}
	return nil, nil
}
