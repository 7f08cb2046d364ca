package spare

import (
	_ "embed"
	"os"
	"path/filepath"
)

// A JRE has no compiler, so the classes ship built. After a change to java/:
//
//go:generate go test -run TestJarMatchesSource -write-jar

//go:embed spare.jar
var jar []byte

const (
	jarName   = "spare.jar"
	mainClass = "firesteel.Spare"
	// WarmUpClass is an application whose one argument is a folder to write to.
	WarmUpClass = "firesteel.WarmUp"
)

// SaveJar writes the jar that holds WarmUpClass into a folder, and returns its path.
func SaveJar(dir string) (string, error) {
	path := filepath.Join(dir, jarName)
	return path, os.WriteFile(path, jar, 0o600)
}
