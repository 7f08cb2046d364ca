package spare

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

var writeJar = flag.Bool("write-jar", false, "replace spare.jar")

func TestJarMatchesSource(t *testing.T) {
	javac := lab.Need(t, "javac", "install a JDK, release 17")
	if version, _ := exec.Command(javac, "-version").Output(); !strings.HasPrefix(string(version), "javac 17") {
		t.Skipf("spare.jar is built by javac 17, and this is %s", version)
	}
	sources, _ := filepath.Glob("java/firesteel/*.java")
	classes := t.TempDir()
	if err := lab.Exec(javac, append([]string{"-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror", "--release", "17", "-d", classes}, sources...)...); err != nil {
		t.Fatal(err)
	}
	built := readTree(t, os.DirFS(classes))
	if *writeJar {
		var content bytes.Buffer
		w := zip.NewWriter(&content)
		if err := w.AddFS(os.DirFS(classes)); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		lab.WriteFile(t, jarName, content.String())
		return
	}
	shipped, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		t.Fatal(err)
	}
	if !cmp.Equal(built, readTree(t, shipped)) {
		t.Error("spare.jar does not match java/: run go generate ./internal/spare")
	}
}

func readTree(t *testing.T, tree fs.FS) map[string]string {
	names, _ := fs.Glob(tree, "firesteel/*")
	files := map[string]string{}
	for _, name := range names {
		content, err := fs.ReadFile(tree, name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	return files
}
