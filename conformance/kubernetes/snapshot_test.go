package kubernetes

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

type object = map[string]any

// stored returns the objects in the job's namespace, by "resource/name".
func (j *job) stored() map[string]object {
	j.t.Helper()
	objects := map[string]object{}
	for resource, api := range map[string]string{
		"pods": "/api/v1", "configmaps": "/api/v1", "secrets": "/api/v1", "services": "/api/v1", "persistentvolumeclaims": "/api/v1",
		"networkpolicies": "/apis/networking.k8s.io/v1", "podgroups": "/apis/scheduling.volcano.sh/v1beta1",
	} {
		var list struct{ Items []object }
		j.Do(j.t, http.MethodGet, api+"/namespaces/"+j.namespace+"/"+resource, nil, &list)
		for _, item := range list.Items {
			objects[resource+"/"+at(item, "metadata")["name"].(string)] = item
		}
	}
	return objects
}

func at(o object, path ...string) object {
	for _, key := range path {
		o, _ = o[key].(object)
	}
	return o
}

func convert[T any](j *job, from any) (to T) {
	j.t.Helper()
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, &to)
	}
	if err != nil {
		j.t.Fatal(err)
	}
	return to
}

// pod returns the job's only pod.
func (j *job) pod() (pod corev1.Pod) {
	j.t.Helper()
	j.Do(j.t, http.MethodGet, lab.PodPath(j.namespace, j.AwaitPod(j.t, j.namespace)), nil, &pod)
	return pod
}

// uploaded returns the content of the files under the upload path, by name.
func (j *job) uploaded() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(j.uploadDir(), func(path string, entry fs.DirEntry, err error) error {
		// Hadoop writes checksums beside local files.
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".crc") {
			files[path] = lab.ReadFile(j.t, path)
		}
		return nil
	})
	return files
}

var randomIDs = []struct {
	pattern *regexp.Regexp
	mask    string
}{
	{regexp.MustCompile(`spark-[0-9a-f]{32}\b`), "spark-APP"},
	{regexp.MustCompile(`(spark-|upload-|uid: )[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "${1}UUID"},
	{regexp.MustCompile(`-[0-9a-f]{7,16}-(driver|conf-map|policy|hadoop|krb5|kerberos|kubernetes|delegation)`), "-ID-$1"},
	{regexp.MustCompile(`space-\d{4}`), "NAMESPACE"},
}

func maskIDs(text string) string {
	for _, id := range randomIDs {
		text = id.pattern.ReplaceAllString(text, id.mask)
	}
	return text
}

// snapshot is all that a submission has left, less what differs between two
// runs of stock, and less the order of what stock keeps in hash tables.
func (j *job) snapshot() map[string]any {
	j.t.Helper()
	all := map[string]any{"uploads": j.uploaded()}
	uid := string(j.pod().UID)
	for name, o := range j.stored() {
		for _, key := range []string{"resourceVersion", "creationTimestamp", "managedFields", "uid", "generation"} {
			delete(at(o, "metadata"), key)
		}
		if text, ok := at(o, "data")["spark.properties"].(string); ok {
			at(o, "data")["spark.properties"] = j.settingsIn(text)
		}
		if strings.HasPrefix(name, "pods/") {
			spec := convert[corev1.PodSpec](j, o["spec"])
			j.sortUnordered(&spec)
			o["spec"] = spec
		}
		all[name] = o
	}
	text := strings.ReplaceAll(string(convert[json.RawMessage](j, all)), uid, "POD-UID")
	masked := convert[map[string]any](j, json.RawMessage(maskIDs(text)))
	if len(masked) != len(all) {
		j.t.Fatalf("two objects differ only in their ids: %s", text)
	}
	return masked
}

func (j *job) settingsIn(properties string) map[string]string {
	entries, err := javaprops.Parse(properties)
	if err != nil {
		j.t.Fatal(err)
	}
	settings := map[string]string{}
	for _, entry := range entries {
		settings[entry.Key] = entry.Value
	}
	if _, ok := settings["spark.app.submitTime"]; ok {
		settings["spark.app.submitTime"] = "TIME"
	}
	return settings
}

var entryNames = regexp.MustCompile(`spark\.kubernetes\.driver(?:Env\.([^=]+)|\.secretKeyRef\.([^=]+)|\.secrets\.([^=]+)|\.volumes\.\w+\.([^.]+))`)

// sortUnordered sorts each run of entries that come from a family of settings,
// and the local dirs, which stock shuffles. All else keeps its place.
func (j *job) sortUnordered(spec *corev1.PodSpec) {
	named := map[string]bool{}
	for _, m := range entryNames.FindAllStringSubmatch(strings.Join(j.options, " "), -1) {
		named[m[1]], named[m[2]], named[m[3]+"-volume"], named[m[4]] = true, true, true, true
	}
	driver := &spec.Containers[len(spec.Containers)-1]
	sortRuns(driver.Env, named, func(v corev1.EnvVar) string { return v.Name })
	sortRuns(driver.VolumeMounts, named, func(m corev1.VolumeMount) string { return m.Name })
	sortRuns(spec.Volumes, named, func(v corev1.Volume) string { return v.Name })
	for _, volume := range spec.Volumes {
		if volume.Name == "hadoop-properties" {
			slices.SortFunc(volume.ConfigMap.Items, func(a, b corev1.KeyToPath) int { return cmp.Compare(a.Key, b.Key) })
		}
	}
	for i, variable := range driver.Env {
		if variable.Name != "SPARK_LOCAL_DIRS" {
			continue
		}
		dirs := strings.Split(variable.Value, ",")
		sorted := slices.Sorted(slices.Values(dirs))
		driver.Env[i].Value = strings.Join(sorted, ",")
		for k, mount := range driver.VolumeMounts {
			if place := slices.Index(dirs, mount.MountPath); place >= 0 {
				driver.VolumeMounts[k].MountPath = sorted[place]
			}
		}
	}
}

func sortRuns[T any](list []T, named map[string]bool, name func(T) string) {
	for start := 0; start < len(list); start++ {
		end := start
		for end < len(list) && named[name(list[end])] {
			end++
		}
		slices.SortStableFunc(list[start:end], func(a, b T) int { return cmp.Compare(name(a), name(b)) })
		start = end
	}
}

// lacking returns what the job's pod mounts and the namespace does not hold.
func (j *job) lacking() (missing []string) {
	stored := j.stored()
	for _, volume := range j.pod().Spec.Volumes {
		var name string
		switch {
		case volume.ConfigMap != nil:
			name = "configmaps/" + volume.ConfigMap.Name
		case volume.Secret != nil:
			name = "secrets/" + volume.Secret.SecretName
		case volume.PersistentVolumeClaim != nil:
			name = "persistentvolumeclaims/" + volume.PersistentVolumeClaim.ClaimName
		}
		if name != "" && stored[name] == nil {
			missing = append(missing, name)
		}
	}
	return missing
}

func (j *job) owners(o object) []metav1.OwnerReference {
	return convert[metav1.ObjectMeta](j, o["metadata"]).OwnerReferences
}
