package aggregated

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

var update = flag.Bool("update", false, "have Hadoop write the files in testdata anew")

var variants = []string{"TFile-none", "TFile-gz", "IFile-none", "IFile-gz"}

// logs are files by container.
type logs map[string]map[string]string

// small is what the files in testdata hold.
var small = logs{
	"container_5_0001_01_000001": {"stderr": "attempt 1 failed\n", "stdout": ""},
	"container_5_0001_01_000002": {"stderr": "an executor\n"},
	"container_5_0001_02_000001": {"prelaunch.out": "Launching\n", "stderr": "attempt 2 failed\n", "stdout": "Traceback\n"},
}

// aggregate has Hadoop's own writers put the logs into a folder.
func aggregate(t *testing.T, want logs, out string) {
	jars, dir := lab.Spark(t, lab.Newest())+"/jars/*", t.TempDir()
	for container, files := range want {
		for name, content := range files {
			lab.WriteFile(t, filepath.Join(dir, "application_5_0001", container, name), content)
		}
	}
	args := slices.Concat(lab.QuickJVM, []string{"-Djava.io.tmpdir=" + t.TempDir(), "-cp", lab.Jar(t, jars, "testdata/Write.java") + ":" + jars, "Write", dir, out})
	lab.Expect(t, lab.Run(t, lab.Command(lab.Vars(t, ""), lab.Need(t, "java", "install a JDK, release 17"), args...)), 0)
}

func fileOf(content []byte) File {
	return File{Size: int64(len(content)), Open: func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(content[offset : offset+length])), nil
	}}
}

func read(content []byte, container string) (map[string]string, error) {
	found := map[string]string{}
	err := fileOf(content).Walk(container, func(name string, size int64, r io.Reader) error {
		var text strings.Builder
		_, err := io.CopyN(&text, r, size)
		found[name] = text.String()
		return err
	})
	return found, err
}

func expectLogs(t *testing.T, dir string, want logs) {
	for _, variant := range variants {
		content := []byte(lab.ReadFile(t, filepath.Join(dir, variant)))
		for _, container := range append(slices.Collect(maps.Keys(want)), "container_5_0001_09_000001") {
			if got, err := read(content, container); err != nil || !maps.Equal(got, want[container]) {
				t.Errorf("%s, %s: %.200s, %v", variant, container, fmt.Sprint(got), err)
			}
		}
	}
}

func TestStoredFiles(t *testing.T) {
	if *update {
		aggregate(t, small, filepath.Join(lab.Root(), "internal/cluster/yarn/aggregated/testdata"))
	}
	expectLogs(t, "testdata", small)
}

// These logs fill several blocks and chunks, with lengths of one to four bytes.
func TestLargeFiles(t *testing.T) {
	random, large := rand.NewChaCha8([32]byte{1}), logs{}
	for i, size := range []int{0, 100, 5000, 300_000, 1 << 20, 1<<20 - 20, 3 << 20, 7} {
		content := make([]byte, size)
		_, _ = random.Read(content)
		large[fmt.Sprintf("container_5_0001_01_%06d", i+1)] = map[string]string{"stderr": string(content), "stdout": "after"}
	}
	dir := t.TempDir()
	aggregate(t, large, dir)
	expectLogs(t, dir, large)
}

func TestUnfinishedFiles(t *testing.T) {
	for _, variant := range variants {
		content := []byte(lab.ReadFile(t, "testdata/"+variant))
		for size := range content {
			if _, err := read(content[:size], "container_5_0001_02_000001"); err == nil {
				t.Errorf("%s reads well when cut to %d bytes", variant, size)
			}
		}
	}
}

func TestIndexLimit(t *testing.T) {
	content := append(make([]byte, 2*maxIndex), "\x00\x20\x00\x00"+strings.Repeat("u", 32)...)
	if _, err := read(content, "container"); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzWalk(f *testing.F) {
	for _, variant := range variants {
		content, err := os.ReadFile("testdata/" + variant)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		// fileOf panics on a range outside the file.
		found, _ := read(content, "container_5_0001_02_000001")
		const bestDeflateRatio = 1032
		if total := len(strings.Join(slices.Collect(maps.Values(found)), "")); total > bestDeflateRatio*len(content) {
			t.Errorf("%d bytes came out of %d", total, len(content))
		}
	})
}
