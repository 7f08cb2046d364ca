package manifest

import (
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// networkPolicy lets only the application's own pods reach its executors.
func (b *builder) networkPolicy() error {
	if !b.has(release.PodNetworkPolicy) {
		return nil
	}
	var own kubetypes.Peer
	own.PodSelector.MatchLabels = map[string]string{AppIDLabel: b.AppID}
	var policy kubetypes.NetworkPolicy
	policy.Labels = own.PodSelector.MatchLabels
	policy.Spec.PodSelector.MatchLabels = map[string]string{AppIDLabel: b.AppID, RoleLabel: "executor"}
	policy.Spec.Ingress = []kubetypes.IngressRule{{From: []kubetypes.Peer{own}}}
	b.add(NetworkPolicy, b.prefix+"-policy", &policy)
	return nil
}
