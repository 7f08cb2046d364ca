package python

import (
	"strings"
	"testing"
)

func TestTargets(t *testing.T) {
	here := target{"3.11", Platform{System: "linux", Machine: "x86_64", Glibc: 36}}
	for text, want := range map[string]string{
		"linux/amd64":                "linux x86_64 with glibc 2.36, x86_64-manylinux_2_36",
		"arm64":                      "linux aarch64 with glibc 2.28, aarch64-manylinux_2_28",
		" Linux-AArch64":             "linux aarch64 with glibc 2.28, aarch64-manylinux_2_28",
		"manylinux2014_x86_64":       "linux x86_64 with glibc 2.17, x86_64-manylinux_2_17",
		"manylinux_2_26_aarch64":     "linux aarch64 with glibc 2.26, aarch64-manylinux_2_17",
		"x86_64-manylinux_2_41":      "linux x86_64 with glibc 2.41, x86_64-manylinux_2_40",
		"musllinux_1_2_x86_64":       "linux x86_64 with musl, x86_64-unknown-linux-musl",
		"aarch64-unknown-linux-musl": "linux aarch64 with musl, aarch64-unknown-linux-musl",
		"linux":                      "", "win_amd64": "", "macosx_11_0_arm64": "", "manylinux_2_5_x86_64": "", "manylinux_2_999999_x86_64": "",
	} {
		got := ""
		if p, err := ParsePlatform(text); err == nil {
			p = here.with("", p).platform
			got = p.String() + ", " + p.uvName()
		}
		if got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
	for text, want := range map[string]Version{"3.9": "3.9", "3.12.1 ": "3.12", "3": "", "311": "", "2.7": "", "3.x": "", "3.11.x": "", "3.-1": ""} {
		if got, err := ParseVersion(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%s is %q, %v", text, got, err)
		}
	}
}

func TestEveryWheelTagParsesBack(t *testing.T) {
	for _, tag := range (Platform{System: "linux", Machine: "aarch64", Glibc: 40}).wheelTags() {
		compiled, portable, glibc := readTags("Tag: cp311-abi3-"+tag+"\r\n", Platform{Machine: "aarch64"})
		if p, err := ParsePlatform(tag); !compiled || !portable || glibc == 0 || glibc >= oldestGlibc && (err != nil || p.Glibc != glibc) {
			t.Errorf("%s: %v %v %d, %v %v", tag, compiled, portable, glibc, p, err)
		}
	}
}

func TestCodeBuiltHereDoesNotGoElsewhere(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/mine-1.0.dist-info/WHEEL", "Tag: cp311-cp311-linux_x86_64\n")
	cluster := target{"3.9", Platform{System: "linux", Machine: "x86_64", Glibc: 28}}
	if _, err := needsOf(dir, cluster, true); err == nil || !strings.HasPrefix(err.Error(), "mine-1.0 has no wheel for Python 3.9") {
		t.Errorf("got %v", err)
	}
}
