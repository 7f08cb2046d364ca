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
	vars, driverID := s.Vars(b), regexp.MustCompile(`driver-[-\d]+`)
	stock, ours := filepath.Join(s.Home, "bin", "spark-submit"), filepath.Join(lab.Bin(b), "spark-submit")
	command := func(program string, args ...string) *exec.Cmd { return lab.Command(vars, program, args...) }
	// Each driver is killed, since a master goes through its whole queue on every submission.
	sample := func(runs int, program string, args []string) Sample {
		samples := make([]Sample, runs)
		for i := range samples {
			var result lab.Result
			samples[i], result = Once(b, command(program, args...))
			if id := driverID.FindString(result.Stderr); id != "" {
				lab.Run(b, command(ours, "--master", s.REST, "--kill", id))
			}
		}
		return Median(samples)
	}
	compare := func(c Comparison, args ...string) {
		sample(200, ours, args) // A master that has been up for a while has compiled its code.
		c.Stock, c.Ours = sample(3, stock, args), sample(51, ours, args)
		Compare(c)
	}
	jar := lab.WriteFile(b, filepath.Join(b.TempDir(), "app.jar"), "")
	rpc := []string{"--master", s.RPC, "--deploy-mode", "cluster", "--class", "App", jar}
	rest := append([]string{"--conf", "spark.master.rest.enabled=true", "--master", s.REST}, rpc[2:]...)
	_, submitted := Once(b, command(ours, rest...))

	compare(Comparison{Work: "Standalone submit, REST", WallTarget: 100, PeakTarget: 8}, rest...)
	compare(Comparison{Work: "Standalone `--status`", WallTarget: 100, PeakTarget: 8},
		"--master", s.REST, "--status", driverID.FindString(submitted.Stderr))
	compare(Comparison{Work: "Standalone submit, RPC (stock's wall time includes a 5 s sleep)", WallTarget: 100, CPUTarget: 100}, rpc...)

	// The shell turns the timeout's exit status into 0, and is far smaller than the client.
	waiting, _ := Once(b, command("/bin/sh", append([]string{"-c", `"$@"; test $? = 124`, "sh", ours, "--timeout", "30s"}, rpc...)...))
	Note(Figure{
		What:  "Peak memory of a standalone client that waits 30 s, on a master that lists 500 drivers",
		Value: Megabytes(waiting.Peak), Target: "under 25 MB", Met: waiting.Peak < 25<<20,
	})
}
