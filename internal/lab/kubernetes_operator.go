package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const operatorModule = "github.com/kubeflow/spark-operator/v2"

// buildOperator returns a folder with the Kubeflow Spark operator's program,
// "operator", and its Helm chart, "chart". The first call takes minutes.
func buildOperator(t testing.TB) string {
	t.Helper()
	goTool := Need(t, "go", "install Go")
	module := filepath.Join(Root(), "conformance", "operator", "tool")
	return Tool(t, "spark-operator-2.6.1", func(dir string) error {
		if err := Exec(goTool, "build", "-C", module, "-ldflags=-w", "-o", filepath.Join(dir, "operator"), operatorModule+"/cmd/operator"); err != nil {
			return err
		}
		source, err := exec.Command(goTool, "list", "-C", module, "-m", "-f", "{{.Dir}}", operatorModule).Output()
		if err != nil {
			return err
		}
		return os.CopyFS(filepath.Join(dir, "chart"), os.DirFS(filepath.Join(strings.TrimSpace(string(source)), "charts", "spark-operator-chart")))
	})
}
