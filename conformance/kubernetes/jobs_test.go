package kubernetes

import (
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (j *job) withClaim(volume, name string) *job {
	prefix := "~driver.volumes.persistentVolumeClaim." + volume
	return j.set(prefix+".mount.path=/"+volume, prefix+".options.claimName="+name,
		prefix+".options.storageClass=fast", prefix+".options.sizeLimit=1Gi", "~legacy.useReadWriteOnceAccessMode=true")
}

// withEveryKind makes the job create each kind of object, and upload a file.
func (j *job) withEveryKind() *job {
	j.app = []string{"job.py"}
	return j.withUploads().withClaim("scratch", "OnDemand").set("~authenticate.driver.oauthToken=driver-token")
}

func (j *job) withVolcano() *job {
	return j.set("~scheduler.name=volcano", "~driver.pod.featureSteps=org.apache.spark.deploy.k8s.features.VolcanoFeatureStep")
}

// withExistingClaim makes the job ask for a claim named "precious", which is there.
func (j *job) withExistingClaim() *job {
	j.Do(j.t, http.MethodPost, "/api/v1/namespaces/"+j.namespace+"/persistentvolumeclaims", `{"metadata":{"name":"precious","labels":{"mine":"yes"}},
		"spec":{"accessModes":["ReadWriteOnce"],"storageClassName":"fast","resources":{"requests":{"storage":"1Gi"}}}}`, nil)
	return j.withClaim("data", "precious")
}

// asUser submits with only these verbs, on pods and on the other kinds.
func (j *job) asUser(pods, dependents []string) *job {
	j.t.Helper()
	j.Grant(j.t, j.namespace, "submitter", lab.Rule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: pods},
		lab.Rule{APIGroups: []string{"", "networking.k8s.io"}, Verbs: dependents,
			Resources: []string{"configmaps", "secrets", "services", "persistentvolumeclaims", "networkpolicies"}})
	return j.set("~authenticate.submission.oauthToken=" + lab.UserToken)
}

// expectNothing allows objects whose pod has gone, which are the garbage collector's.
func (j *job) expectNothing() {
	j.t.Helper()
	folders, _ := os.ReadDir(j.uploadDir())
	stored := j.stored()
	maps.DeleteFunc(stored, func(name string, o object) bool { return !strings.HasPrefix(name, "pods/") && len(j.owners(o)) == 1 })
	if len(stored)+len(folders) > 0 {
		j.t.Errorf("left behind: %v %v", slices.Sorted(maps.Keys(stored)), folders)
	}
}

// expectWhole checks that there is a pod that owns that many objects and no
// fewer, among them all that it mounts, and that its script was uploaded.
// After a warning, the PodGroup may have no owner.
func (j *job) expectWhole(dependents int, warned bool) {
	j.t.Helper()
	if pods := j.Pods(j.t, j.namespace); len(pods) != 1 {
		j.t.Fatalf("pods: %v", pods)
	}
	pod, stored := j.pod(), j.stored()
	if missing := j.lacking(); len(missing) > 0 || len(stored) != dependents+1 {
		j.t.Errorf("there is %v, and %v is missing", slices.Sorted(maps.Keys(stored)), missing)
	}
	for name, o := range stored {
		exempt := strings.HasPrefix(name, "pods/") || warned && strings.HasPrefix(name, "podgroups/")
		if owners := j.owners(o); !exempt && (len(owners) != 1 || owners[0].UID != pod.UID) {
			j.t.Errorf("%s is owned by %v", name, owners)
		}
	}
	args := pod.Spec.Containers[0].Args
	if script, ok := strings.CutPrefix(args[len(args)-1], "file://"); ok && j.uploaded()[script] == "" {
		j.t.Errorf("%s was not uploaded", script)
	}
}
