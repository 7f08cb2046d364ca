package bench

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkStandalone has a master with no worker, so that only the clients work.
func BenchmarkStandalone(b *testing.B) {
	s := lab.StartStandalone(b, lab.Newest())
	jar := lab.WriteFile(b, filepath.Join(b.TempDir(), "app.jar"), "")
	vars := s.Vars(b)
	command := func(bin string, args []string) func() *exec.Cmd {
		return func() *exec.Cmd { return lab.Command(vars, filepath.Join(bin, "spark-submit"), args...) }
	}
	compare := func(c Comparison, args ...string) {
		ours := command(lab.Bin(b), args)
		Repeat(b, 200, ours) // A master that has been up for a while has compiled its code.
		c.Stock, c.Ours = Repeat(b, 3, command(filepath.Join(s.Home, "bin"), args)), Repeat(b, 51, ours)
		Compare(c)
	}
	rpc := []string{"--master", s.RPC, "--deploy-mode", "cluster", "--class", "App", jar}
	rest := append([]string{"--conf", "spark.master.rest.enabled=true", "--master", s.REST}, rpc[2:]...)
	_, submitted := Once(b, command(lab.Bin(b), rest)())
	id := regexp.MustCompile(`driver-[-\d]+`).FindString(submitted.Stderr)

	compare(Comparison{Work: "Standalone submit, REST", WallTarget: 100, PeakTarget: 8}, rest...)
	compare(Comparison{Work: "Standalone `--status`", WallTarget: 100, PeakTarget: 8}, "--master", s.REST, "--status", id)
	compare(Comparison{Work: "Standalone submit, RPC (stock's wall time includes a 5 s sleep)", WallTarget: 100, CPUTarget: 100}, rpc...)

	// The shell turns the timeout's exit status into 0, and is far smaller than the client.
	waiting, _ := Once(b, lab.Command(vars, "/bin/sh", append([]string{
		"-c", `"$@"; test $? = 124`, "sh", filepath.Join(lab.Bin(b), "spark-submit"), "--timeout", "30s",
	}, rpc...)...))
	Note(Figure{
		What:  "Peak memory of a standalone client that waits 30 s, on a master with 500 drivers",
		Value: Megabytes(waiting.Peak), Target: "under 25 MB", Met: waiting.Peak < 25<<20,
	})
}
