package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// An Inspector is a client that can tell, for --doctor, whether the cluster is
// ready for a job. It changes nothing.
type Inspector interface {
	Inspect(ctx context.Context) (Inspection, error)
}

// An Inspection is what the settings' namespace holds and allows. A right is
// written as "create pods".
type Inspection struct {
	Namespace, Account string
	// These are nil where the user may not look.
	NamespaceExists, AccountExists *bool
	// Lacking are the user's missing rights that every job needs, and
	// LackingSome those that only some jobs and flags need.
	Lacking, LackingSome []string
	// DriverLacks are the account's missing rights to run executors, if DriverChecked.
	DriverLacks   []string
	DriverChecked bool
}

func (c *client) Inspect(ctx context.Context) (i Inspection, err error) {
	conf := c.Settings()
	i.Namespace = c.namespace()
	i.Account = cmp.Or(conf.String("spark.kubernetes.authenticate.driver.serviceAccountName", ""), "default")
	if i.NamespaceExists, err = exists(c.api.GetNamespace(ctx, i.Namespace)); err != nil {
		return i, err
	}
	account := kubeapi.Ref{APIVersion: "v1", Resource: "serviceaccounts", Namespace: i.Namespace, Name: i.Account}
	if i.AccountExists, err = exists(c.api.Get(ctx, account, nil)); err != nil {
		return i, err
	}
	always, some := c.neededRights()
	if i.Lacking, err = c.lacking(ctx, i.Namespace, "", always); err != nil {
		return i, err
	}
	if i.LackingSome, err = c.lacking(ctx, i.Namespace, "", some); err != nil {
		return i, err
	}
	forExecutors := slices.Concat(rights(manifest.Pod, "create", "get", "list", "watch", "delete"), rights(manifest.ConfigMap, "create"))
	i.DriverLacks, err = c.lacking(ctx, i.Namespace, i.Account, forExecutors)
	if i.DriverChecked = err == nil; kubeapi.Of(err).Code == http.StatusForbidden || notFound(err) {
		err = nil
	}
	return i, err
}

func exists(lookup error) (*bool, error) {
	switch {
	case lookup == nil, notFound(lookup):
		return new(lookup == nil), nil
	case kubeapi.Of(lookup).Code == http.StatusForbidden:
		return nil, nil
	default:
		return nil, advise(lookup)
	}
}

type right struct {
	verb string
	kind manifest.Kind
}

func rights(kind manifest.Kind, verbs ...string) (list []right) {
	for _, verb := range verbs {
		list = append(list, right{verb, kind})
	}
	return list
}

func (c *client) neededRights() (always, some []right) {
	conf := c.Settings()
	kinds := []manifest.Kind{manifest.Pod, manifest.ConfigMap, manifest.Service}
	if release.PodNetworkPolicy.In(c.Host.Version) && !slices.Contains(conf.List(manifest.ExcludedStepsKey), manifest.NetworkPolicyStep) {
		kinds = append(kinds, manifest.NetworkPolicy)
	}
	if slices.Contains(conf.List(manifest.FeatureStepsKey), manifest.VolcanoStep) {
		kinds = append(kinds, manifest.PodGroup)
	}
	for _, kind := range kinds {
		always = append(always, right{"create", kind})
	}
	log := manifest.Kind{APIVersion: "v1", Resource: "pods/log"}
	return always, slices.Concat(rights(manifest.Pod, "get", "watch", "delete"), rights(log, "get"))
}

// lacking asks the server about the user's rights, or about a service account's.
func (c *client) lacking(ctx context.Context, namespace, account string, wanted []right) (missing []string, err error) {
	for _, r := range wanted {
		group, _, _ := strings.Cut(strings.TrimPrefix(r.kind.APIVersion, "v1"), "/")
		resource, subresource, _ := strings.Cut(r.kind.Resource, "/")
		spec := map[string]any{"resourceAttributes": map[string]string{
			"namespace": namespace, "verb": r.verb, "group": group, "resource": resource, "subresource": subresource,
		}}
		review := kubeapi.Ref{APIVersion: "authorization.k8s.io/v1", Resource: "selfsubjectaccessreviews"}
		if account != "" {
			review.Resource, review.Namespace = "localsubjectaccessreviews", namespace
			spec["user"] = fmt.Sprintf("system:serviceaccount:%s:%s", namespace, account)
			spec["groups"] = []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace}
		}
		var reply struct{ Status struct{ Allowed bool } }
		if _, err := c.api.Create(ctx, review, map[string]any{"spec": spec}, &reply); err != nil {
			return nil, err
		}
		if !reply.Status.Allowed {
			missing = append(missing, r.verb+" "+r.kind.Resource)
		}
	}
	return missing, nil
}
