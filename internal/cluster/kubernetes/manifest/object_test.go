package manifest

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

// TestFieldsOfLosesNothing covers the fields that no feature sets yet.
func TestFieldsOfLosesNothing(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.3).NumElements(1, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(1e6), resource.DecimalSI)
		},
		func(*metav1.FieldsV1, randfill.Continue) {},
	)
	for range 50 {
		var pod, want, decoded corev1.Pod
		filler.Fill(&pod.Spec)
		for target, source := range map[*corev1.Pod]any{&want: &pod, &decoded: fieldsOf(&pod)} {
			text, err := json.Marshal(source)
			if err == nil {
				err = json.Unmarshal(text, target)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if !equality.Semantic.DeepEqual(want, decoded) {
			t.Fatalf("got  %v\nwant %v", &decoded, &want)
		}
	}
}
