package bench

import (
	"bytes"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkJournal takes turns between calls with a journal and without.
func BenchmarkJournal(b *testing.B) {
	vars, job := untilExec(b)
	recorded := maps.Clone(vars)
	recorded["FIRESTEEL_JOURNAL"] = filepath.Join(b.TempDir(), "calls.jsonl")
	with, without := takeTurns(b, 201, nil,
		func() *exec.Cmd { return lab.Command(recorded, lab.Bin(b)+"/spark-submit", job...) },
		func() *exec.Cmd { return lab.Command(vars, lab.Bin(b)+"/spark-submit", job...) })
	added := with.Wall - without.Wall
	Note(Figure{What: "Time that the journal adds to a call", Value: fmt.Sprintf("%.2f ms", added.Seconds()*1000), Target: "under 1 ms", Met: added < time.Millisecond})
}

// BenchmarkCompare compares calls of each kind in equal shares. No cluster is needed.
func BenchmarkCompare(b *testing.B) {
	vars, dir := lab.Vars(b, lab.Spark(b, lab.Newest())), b.TempDir()
	vars["HADOOP_CONF_DIR"] = filepath.Dir(lab.WriteFile(b, dir+"/hadoop/core-site.xml", "<configuration/>"))
	kinds := []string{
		"--master local[2]",
		"--master spark://127.0.0.1:1 --deploy-mode cluster",
		"--master yarn --deploy-mode cluster --conf spark.hadoop.yarn.resourcemanager.address=127.0.0.1:1",
		"--master k8s://https://127.0.0.1:1 --deploy-mode cluster --conf spark.kubernetes.container.image=spark",
	}
	var lines strings.Builder
	for i := range 200 {
		fmt.Fprintf(&lines, "spark-submit %s --name job%d --executor-memory %dm --class Main local:/app.jar\n", kinds[i%len(kinds)], i, 1000+i)
	}
	compare := func(file string) *exec.Cmd { return lab.Command(vars, lab.Bin(b)+"/spark-submit", "--compare", file) }
	sample, _ := Once(b, compare(lab.WriteFile(b, dir+"/lines.sh", lines.String())))
	Note(Figure{What: "`--compare` of 200 distinct calls", Value: Duration(sample.Wall), Target: "under 5 minutes", Met: sample.Wall < 5*time.Minute})

	// These calls are distinct too. Without a profile, none needs a JVM, whose memory would hide ours.
	vars["SPARK_PREPEND_CLASSES"] = "1"
	var journal bytes.Buffer
	for i := range 100_000 {
		fmt.Fprintf(&journal, `{"version":1,"dir":%q,"args":["--conf","spark.note=%0400d","job.py"]}`+"\n", dir, i)
	}
	sample, _ = Once(b, compare(lab.WriteFile(b, dir+"/calls.jsonl", journal.String())))
	Note(Figure{What: "`--compare` of a journal of 100,000 distinct lines, with no JVM: peak memory", Value: Megabytes(sample.Peak), Target: "under 100 MB", Met: sample.Peak < 100<<20})
}
