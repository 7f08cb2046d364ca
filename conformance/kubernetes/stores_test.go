package kubernetes

import (
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (s *site) uploadsToGCS(t *testing.T) {
	var composed atomic.Bool
	gcs := lab.StartGCS(t).Granting(t, lab.GCSRights, func(_ http.ResponseWriter, r *http.Request) bool {
		composed.CompareAndSwap(false, strings.HasSuffix(r.URL.Path, "/compose"))
		return false
	})
	s.uploadsToBucket(t, gcs.Root, gcs.Conf(), gcs.Objects)
	if !composed.Load() {
		t.Error("the large file did not go in parallel parts")
	}
}

func (s *site) uploadsToAzure(t *testing.T) {
	azurite := lab.StartAzurite(t)
	s.uploadsToBucket(t, azurite.Root, azurite.Conf(), azurite.Objects)
}

// uploadsToBucket submits a script, and a file large enough to go in parts.
func (s *site) uploadsToBucket(t *testing.T, root string, conf map[string]string, objects func(testing.TB) map[string]string) {
	large, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), 11<<20))
	data := lab.WriteFile(t, filepath.Join(t.TempDir(), "large.bin"), string(large))
	newJob := func() *job {
		j := s.newJob(t, lab.Newest()).set("~file.upload.path=" + root + "/up")
		for key, value := range conf {
			j.set(key + "=" + value)
		}
		j.app, j.options = []string{"job.py"}, append(j.options, "--files", data)
		return j
	}

	expect(t, newJob().refusingPods().submit(), 1, "Uploading file", "injected")
	for key := range objects(t) {
		if strings.TrimSuffix(key, "/") != "up" {
			t.Errorf("a refused job left %s", key)
		}
	}

	j := newJob()
	expect(t, j.submit(), 0, "Uploading file")
	// The driver is told of just the files that the bucket holds. The marks of folders are empty.
	want := map[string]string{j.script(): "print(\"job\")\n", j.driverSetting("spark.files"): string(large)}
	got := map[string]string{}
	for key, content := range objects(t) {
		if content != "" {
			got[root+"/"+key] = content
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the bucket holds %q, or other bytes, for %q", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// driverSetting reads a key from the spark.properties that the job's pod mounts.
func (j *job) driverSetting(key string) string {
	var list struct {
		Items []struct{ Data map[string]string }
	}
	j.Do(j.t, http.MethodGet, "/api/v1/namespaces/"+j.namespace+"/configmaps", nil, &list)
	for _, item := range list.Items {
		entries, err := javaprops.Parse(item.Data["spark.properties"])
		if err != nil {
			j.t.Fatal(err)
		}
		for _, entry := range entries {
			if entry.Key == key {
				return entry.Value
			}
		}
	}
	return ""
}
