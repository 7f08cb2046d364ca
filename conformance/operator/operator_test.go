// Package operator tests an installed Firesteel under the Kubeflow Spark
// operator, unmodified. The module in the folder "tool" pins its release.
package operator

import (
	"net/http"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// TestOperator has the chart's rights, OpenShift's rule for owners, and no Java.
func TestOperator(t *testing.T) {
	const applications = 200
	k := lab.StartKubernetes(t)
	k.InstallOperator(t)
	vars := lab.Vars(t, lab.InstalledSpark(t, lab.Newest()))
	vars["JAVA_HOME"] = t.TempDir()
	namespace := k.Namespace(t, "jobs")
	k.StartOperator(t, vars, namespace).Submit(t, applications, lab.Newest())

	// owned counts the objects of a resource by the kind of their owner.
	owned := func(resource, kind string) (count int) {
		var list struct {
			Items []struct {
				Metadata struct{ OwnerReferences []struct{ Kind string } }
			}
		}
		k.Do(t, http.MethodGet, "/api/v1/namespaces/"+namespace+"/"+resource, nil, &list)
		for _, item := range list.Items {
			if owners := item.Metadata.OwnerReferences; len(owners) == 1 && owners[0].Kind == kind {
				count++
			}
		}
		return count
	}
	// Each driver has a ConfigMap for its settings, and one for the executors' template.
	got := [3]int{owned("pods", "SparkApplication"), owned("configmaps", "Pod"), owned("services", "Pod")}
	if want := [3]int{applications, 2 * applications, applications}; got != want {
		t.Errorf("pods, ConfigMaps and Services with the right owner: %v, want %v", got, want)
	}
}
