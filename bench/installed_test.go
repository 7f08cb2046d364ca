package bench

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkInstalled is what a caller of $SPARK_HOME/bin/spark-submit gets: the
// same script on both sides, before and after --install.
func BenchmarkInstalled(b *testing.B) {
	s := lab.StartStandalone(b, lab.Newest())
	jar := lab.WriteFile(b, filepath.Join(b.TempDir(), "app.jar"), "")
	submit := func(home string) func() *exec.Cmd {
		vars := s.Vars(b)
		vars["SPARK_HOME"] = home
		return func() *exec.Cmd {
			return lab.Command(vars, filepath.Join(home, "bin", "spark-submit"),
				"--master", s.REST, "--conf", "spark.master.rest.enabled=true", "--deploy-mode", "cluster", "--class", "App", jar)
		}
	}
	ours := submit(lab.InstalledSpark(b, s.Version))
	Repeat(b, 200, ours) // A master that has been up for a while has compiled its code.
	Compare(Comparison{
		Work:  "Standalone submit, REST, through the installed `bin/spark-submit` script",
		Stock: Repeat(b, 3, submit(s.Home)), Ours: Repeat(b, 51, ours),
	})
}
