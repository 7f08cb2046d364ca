package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkWarm runs both jobs from the archive of the Python job, and from that of a bare --warm.
func BenchmarkWarm(b *testing.B) {
	home, ours := lab.Spark(b, lab.Newest()), []string{lab.Bin(b) + "/spark-submit"}
	java, python := smallJobs(b, home)
	recorded, bare := newLoop(b, home), newLoop(b, home)
	recorded.record("`--warm JOB`", slices.Concat(ours, []string{"--warm"}, python))
	bare.record("`--warm` with no job", slices.Concat(ours, []string{"--warm"}))

	for _, job := range []struct {
		language string
		words    []string
	}{{"Java", java}, {"Python", python}} {
		var stock, afterRecorded, afterBare []Sample
		for range 3 {
			stock = append(stock, bare.query(append([]string{home + "/bin/spark-submit"}, job.words...)...))
			afterRecorded = append(afterRecorded, recorded.query(slices.Concat(ours, job.words)...))
			afterBare = append(afterBare, bare.query(slices.Concat(ours, job.words)...))
		}
		work := "Small SQL job in " + job.language
		Compare(Comparison{Work: work + ", after `--warm JOB`", Stock: Median(stock), Ours: Median(afterRecorded), WallTarget: 1.6})
		Compare(Comparison{Work: work + ", after a bare `--warm`", Stock: Median(stock), Ours: Median(afterBare), WallTarget: 1.6})
	}

	spared := slices.Concat(ours, []string{"--spare"}, python)
	bare.query(spared...)
	Note(Figure{What: "Small SQL job in Python, with `--spare` after a bare `--warm`, 10 s after the run before", Value: Duration(bare.afterPause(10*time.Second, spared...))})
}

func (l loop) record(what string, words []string) {
	recording, result := Once(l.b, l.command(words...))
	archives, _ := filepath.Glob(l.vars["FIRESTEEL_CACHE_DIR"] + "/warm/*/*.archive")
	if len(archives) != 1 {
		l.b.Fatalf("no archive:\n%s", result.Stderr)
	}
	info, err := os.Stat(archives[0])
	if err != nil {
		l.b.Fatal(err)
	}
	Note(Figure{What: what + ": time, size of the archive", Value: Duration(recording.Wall) + ", " + Megabytes(info.Size())})
}
