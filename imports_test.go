package firesteel_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImports keeps the layers of docs/architecture.md pointing one way.
func TestImports(t *testing.T) {
	const module = "github.com/firesteel-spark/firesteel"
	layers := []string{"/internal/cli", "", "/internal/submit", "/internal/cluster", "/launcher", "/args", "/env"}
	for i, layer := range layers {
		out, err := exec.Command("go", "list", "-deps", module+layer).Output()
		if err != nil {
			t.Fatalf("go list %s: %v", module+layer, err)
		}
		for _, above := range append([]string{"/internal/lab"}, layers[:i]...) {
			if slices.Contains(strings.Fields(string(out)), module+above) {
				t.Errorf("%s depends on %s", module+layer, module+above)
			}
		}
	}
}
