// Package explain_test checks explanations against the logs that real jobs wrote
// under stock. The logs are in testdata/logs, so the tests start no Spark. To run
// jobs and write their logs again:
//
//	go test ./conformance/explain -timeout 0 -run Record -record 'known/.*'
package explain_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A job is a table in testdata/SET.toml.
type job struct {
	Name string
	// Fault is what was put into the job, and empty if it succeeds. Report is a
	// public report of that fault. Both are model-labelled, as are Cause and Says.
	Fault, Report string
	// Cause is the right word, and Says a pattern that a sentence which names the fault fits.
	Cause, Says string
	// Missed marks a job whose fault is not named. Cause is then what its log gets.
	Missed bool

	// On is local, which is the default, standalone or yarn. Spark is 3 or 4.
	On    string
	Spark int
	// The program is one of these: Python after a SparkContext sc, after a
	// SparkSession spark, or by itself; or the body of Java's main.
	RDD, SQL, Python, Java string
	// Flags go before the program. Run replaces the whole shell command, which
	// is `submit FLAGS job.py` or `submit FLAGS --class jobs.NAME app.jar`.
	Flags, Run string
	// Until ends a job that would wait for ever, once it has printed that.
	Until string
	// Log is "driver" for a standalone driver's files, "yarn" for the output of
	// `yarn logs`, and empty for what spark-submit printed.
	Log string

	set string
}

func (j job) id() string      { return j.set + "/" + j.Name }
func (j job) logFile() string { return filepath.Join("testdata", "logs", j.id()+".log.gz") }

func readJobs(t *testing.T) (jobs []job) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join("testdata", "*.toml"))
	lab.Must(t, err)
	for _, file := range files {
		var set struct{ Job []job }
		lab.Must(t, toml.NewDecoder(strings.NewReader(lab.ReadFile(t, file))).DisallowUnknownFields().Decode(&set))
		for _, j := range set.Job {
			j.set = strings.TrimSuffix(filepath.Base(file), ".toml")
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (j job) readLog(t *testing.T) string {
	t.Helper()
	file, err := os.Open(j.logFile())
	lab.Must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	lab.Must(t, err)
	text, err := io.ReadAll(unzipped)
	lab.Must(t, err)
	return string(text)
}

func (j job) writeLog(t *testing.T, text string) {
	t.Helper()
	var packed strings.Builder
	zipper, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	lab.Must(t, err)
	_, err = io.WriteString(zipper, text)
	lab.Must(t, err)
	lab.Must(t, zipper.Close())
	lab.WriteFile(t, j.logFile(), packed.String())
}
