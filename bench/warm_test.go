package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkWarm records the built-in warm-up, and runs both jobs from its archive.
func BenchmarkWarm(b *testing.B) {
	home, ours := lab.Spark(b, lab.Newest()), lab.Bin(b)+"/spark-submit"
	vars := lab.Vars(b, home)
	vars["FIRESTEEL_CACHE_DIR"] = b.TempDir()
	sources := filepath.Join(lab.Root(), "conformance", "warm", "testdata")
	python := []string{"--master", "local[2]", sources + "/query.py"}
	java := []string{"--master", "local[2]", "--class", "Query", lab.Jar(b, home+"/jars/*", sources+"/Query.java")}

	recording, result := Once(b, lab.Command(vars, ours, "--warm"))
	archives, _ := filepath.Glob(vars["FIRESTEEL_CACHE_DIR"] + "/warm/*/*.archive")
	if len(archives) != 1 {
		b.Fatalf("no archive:\n%s", result.Stderr)
	}
	info, err := os.Stat(archives[0])
	if err != nil {
		b.Fatal(err)
	}
	Note(Figure{What: "`--warm` with no job: time, size of the archive", Value: Duration(recording.Wall) + ", " + Megabytes(info.Size())})

	for _, job := range []struct {
		language string
		words    []string
	}{{"Java", java}, {"Python", python}} {
		var stock, warm []Sample
		for range 3 {
			stockSample, want := Once(b, lab.Command(vars, home+"/bin/spark-submit", job.words...))
			warmSample, got := Once(b, lab.Command(vars, ours, job.words...))
			if got.Stdout != want.Stdout || !strings.Contains(got.Stdout, "166833") {
				b.Fatalf("stock printed %q, and the warm job %q", want.Stdout, got.Stdout)
			}
			stock, warm = append(stock, stockSample), append(warm, warmSample)
		}
		Compare(Comparison{Work: "Small SQL job in " + job.language + ", after `--warm`", Stock: Median(stock), Ours: Median(warm), WallTarget: 1.6})
	}
}
