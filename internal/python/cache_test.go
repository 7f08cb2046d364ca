package python

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// fill returns the bundle of a key, which it builds as one that is named after the key.
func fill(t *testing.T, c cache, key string) (*Bundle, error) {
	return c.bundle(t.Context(), key, func(_ context.Context, work string) (string, string, error) {
		writeFile(t, work+"/bundle/file", key)
		return work + "/bundle", namePrefix + key, nil
	})
}

func TestPruneKeepsWhatIsUsed(t *testing.T) {
	c, longAgo := cache(t.TempDir()), time.Now().Add(-2*keptFor)
	for _, key := range []string{"used", "unused"} {
		bundle, err := fill(t, c, key)
		if err != nil {
			t.Fatal(err)
		}
		writeFile(t, bundle.Dir+".zip", "")
	}
	writeFile(t, c.dir(builds)+"/new-killed/file", "")
	writeFile(t, c.dir(builds)+"/other-running/file", "")
	old, _ := filepath.Glob(c.dir(bundles) + "/*")
	for _, path := range old {
		if err := os.Chtimes(path, longAgo, longAgo); err != nil {
			t.Fatal(err)
		}
	}
	for _, key := range []string{"used", "new"} {
		if _, err := fill(t, c, key); err != nil {
			t.Fatal(err)
		}
	}
	left, _ := fs.Glob(os.DirFS(string(c)), "bu*/*")
	got := strings.ReplaceAll(strings.Join(left, " "), namePrefix, "")
	if want := "builds/other-running bundles/new bundles/used bundles/used.zip"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if bundle, err := fill(t, c, "unused"); err != nil || !exists(bundle.Dir+"/file") {
		t.Errorf("a pruned bundle is not built again: %v", err)
	}
}

func TestCacheThatOthersCanWriteIsRefused(t *testing.T) {
	c := cache(t.TempDir())
	if _, err := fill(t, c, "first"); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(string(c), 0o777); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"first", "second"} {
		if _, err := fill(t, c, key); err == nil || !strings.Contains(err.Error(), "other users can write "+string(c)) {
			t.Errorf("%s: %v", key, err)
		}
	}
}
