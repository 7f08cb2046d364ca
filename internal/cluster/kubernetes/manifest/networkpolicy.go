package manifest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/firesteel-spark/firesteel/internal/release"
)

// networkPolicy lets only the application's own pods reach its executors. The
// few fields are spelled out here to keep the networking API out of the binary.
func (b *builder) networkPolicy() error {
	if !b.has(release.PodNetworkPolicy) {
		return nil
	}
	type peer struct {
		PodSelector metav1.LabelSelector `json:"podSelector"`
	}
	type rule struct {
		From []peer `json:"from"`
	}
	var policy struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			PodSelector metav1.LabelSelector `json:"podSelector"`
			Ingress     []rule               `json:"ingress"`
		} `json:"spec"`
	}
	own := map[string]string{AppIDLabel: b.AppID}
	policy.Metadata.Labels = own
	policy.Spec.PodSelector.MatchLabels = map[string]string{AppIDLabel: b.AppID, RoleLabel: "executor"}
	policy.Spec.Ingress = []rule{{From: []peer{{PodSelector: metav1.LabelSelector{MatchLabels: own}}}}}
	b.add(NetworkPolicy, b.prefix+"-policy", &policy)
	return nil
}
