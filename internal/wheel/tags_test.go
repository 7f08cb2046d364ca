package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// versions are Go's and Python's, oldest first.
var versions = [][2]string{
	{"(devel)", "0.0.0.dev0"},
	{"v0.0.0-20260102030405-012345678901", "0.0.0.dev20260102030405+g012345678901"},
	{"v0.0.0-20260102030406-0123456789ab+dirty", "0.0.0.dev20260102030406+g0123456789ab.dirty"},
	{"v1.0.0-alpha.0", "1.0.0a0"},
	{"v1.0.0-beta2", "1.0.0b2"},
	{"v1.0.0-rc.1", "1.0.0rc1"},
	{"v1.0.0-rc.1.0.20260102030405-0123456789ab", "1.0.0rc1.post0.dev20260102030405+g0123456789ab"},
	{"v1.0.0-rc.10", "1.0.0rc10"},
	{"v1.0.0", "1.0.0"},
	{"v1.0.0+dirty", "1.0.0+dirty"},
	{"v1.0.1-0.20260102030405-0123456789ab", "1.0.1.dev20260102030405+g0123456789ab"},
	{"v1.0.1", "1.0.1"},
}

func TestPythonVersion(t *testing.T) {
	for _, pair := range versions {
		if got, err := pythonVersion(pair[0]); got != pair[1] {
			t.Errorf("%s gives %q, %v; want %s", pair[0], got, err, pair[1])
		}
	}
	for _, version := range []string{"", "v1.0.0-nightly", "v1.0.0-rc.01", "v2.0.0+incompatible"} {
		if got, err := pythonVersion(version); err == nil {
			t.Errorf("%q gives %s", version, got)
		}
	}
}

func TestPipKeepsFormAndOrder(t *testing.T) {
	var want []string
	for _, pair := range versions {
		want = append(want, pair[1])
	}
	const script = "import sys; from pip._vendor.packaging.version import Version; print(*sorted(map(Version, reversed(sys.argv[1:]))))"
	out, err := exec.Command(lab.Need(t, "python3", "install Python 3.11 or later, with pip"), append([]string{"-c", script}, want...)...).CombinedOutput()
	if err != nil || !slices.Equal(strings.Fields(string(out)), want) {
		t.Errorf("pip makes it %s, %v", out, err)
	}
}

// The Linux wheels are installed in conformance/release.
func TestMacOSTag(t *testing.T) {
	dir := t.TempDir()
	lab.WriteFile(t, dir+"/main.go", "package main\n\nfunc main() {}\n")
	build := exec.Command(lab.Need(t, "go", "install Go"), "build", "-trimpath", "main.go")
	build.Dir = dir
	build.Env = append(build.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// Go 1.26 runs on macOS 12 and later.
	tags, err := platformTags(filepath.Join(dir, "main"), map[string]string{"GOOS": "darwin", "GOARCH": "arm64", "CGO_ENABLED": "0"})
	if err != nil || !slices.Equal(tags, []string{"macosx_12_0_arm64"}) {
		t.Errorf("got %q, %v", tags, err)
	}
}

func TestNoTagsForOtherBuilds(t *testing.T) {
	for _, settings := range []map[string]string{
		{"GOOS": "linux", "GOARCH": "amd64", "CGO_ENABLED": "1"}, {"GOOS": "windows", "GOARCH": "amd64", "CGO_ENABLED": "0"},
	} {
		if tags, err := platformTags("", settings); err == nil {
			t.Errorf("%v gives %q", settings, tags)
		}
	}
}
