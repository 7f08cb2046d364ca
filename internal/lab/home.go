package lab

import (
	"os"
	"path/filepath"
	"testing"
)

// CopySpark returns a Spark home that a test may change: its scripts are its
// own, and its other folders are links. As after pip install, the home is a
// folder named pyspark, and a second copy of the scripts lies in ../bin.
func CopySpark(t testing.TB, version string) string {
	t.Helper()
	shared, site := Spark(t, version), t.TempDir()
	home := filepath.Join(site, "pyspark")
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.CopyFS(filepath.Join(site, "bin"), os.DirFS(filepath.Join(shared, "..", "bin"))))
	entries, err := os.ReadDir(shared)
	check(err)
	check(os.Mkdir(home, 0o755))
	for _, entry := range entries {
		from, to := filepath.Join(shared, entry.Name()), filepath.Join(home, entry.Name())
		switch name := entry.Name(); {
		case name == "__pycache__":
		case name == "bin" || name == "sbin":
			check(os.CopyFS(to, os.DirFS(from)))
		case entry.IsDir():
			check(os.Symlink(from, to))
		default:
			// PySpark finds its home from the real path of one of these files.
			WriteFile(t, to, ReadFile(t, from))
		}
	}
	return home
}

// InstalledSpark is CopySpark after spark-submit --install.
func InstalledSpark(t testing.TB, version string) string {
	t.Helper()
	home := CopySpark(t, version)
	if result := Run(t, Command(Vars(t, home), filepath.Join(Bin(t), "spark-submit"), "--install")); result.Exit != 0 {
		t.Fatalf("--install: exit status %d\n%s", result.Exit, result.Stderr)
	}
	return home
}
