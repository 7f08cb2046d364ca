package bench

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// yarnRig submits to a real cluster without a NodeManager, so that nothing
// starts and each command ends when the ResourceManager has accepted the job.
type yarnRig struct {
	vars        env.Vars
	stock, ours string
	app         string
}

func (r yarnRig) command(program string, options ...string) func() *exec.Cmd {
	return func() *exec.Cmd {
		args := []string{"--master", "yarn", "--deploy-mode", "cluster", "--conf", "spark.yarn.submit.waitAppCompletion=false", "--class", "App"}
		vars := r.vars
		if program == r.ours {
			// Without Java, a fall to the jvm route fails and is not measured.
			vars = maps.Clone(vars)
			vars["JAVA_HOME"] = "/nonexistent"
		}
		return lab.Command(vars, program, append(append(args, options...), r.app)...)
	}
}

// yarnFile makes a file of zeros that takes no room on the local disk.
func yarnFile(b *testing.B, name string, size int64) string {
	path := lab.WriteFile(b, filepath.Join(b.TempDir(), name), "")
	if err := os.Truncate(path, size); err != nil {
		b.Fatal(err)
	}
	return path
}

func BenchmarkYARN(b *testing.B) {
	home := lab.Spark(b, lab.Newest())
	cluster := lab.StartHadoop(b, lab.HadoopOptions{NoNodeManager: true})
	r := yarnRig{
		vars: cluster.Vars(b, home), app: yarnFile(b, "app.jar", 100<<10),
		stock: home + "/bin/spark-submit", ours: filepath.Join(lab.Bin(b), "spark-submit"),
	}
	cached := r.command(r.ours, "--conf", "spark.firesteel.yarn.libCache=true")
	first, result := Once(b, cached())
	archive := regexp.MustCompile(`hdfs://\S+/spark-libs-\w+\.zip`).FindString(result.Stderr)
	if archive == "" {
		b.Fatalf("nothing was cached:\n%s", result.Stderr)
	}

	// The servers' own JVM warms up over the first submissions, for both clients.
	staged := []string{"--conf", "spark.yarn.archive=" + archive}
	Repeat(b, 30, r.command(r.ours, staged...))
	Compare(Comparison{
		Work:  "YARN submit, Spark's jars already on HDFS",
		Stock: Repeat(b, 3, r.command(r.stock, staged...)), Ours: Repeat(b, 15, r.command(r.ours, staged...)),
		WallTarget: 20, PeakTarget: 8,
	})
	stockUpload := Repeat(b, 1, r.command(r.stock))
	Compare(Comparison{Work: "YARN submit, uploading Spark's jars", Stock: stockUpload, Ours: Repeat(b, 1, r.command(r.ours))})
	Compare(Comparison{Work: "YARN submit, library cache: first use, on a cold cluster", Stock: stockUpload, Ours: first})
	Compare(Comparison{Work: "YARN submit, library cache: later uses", Stock: stockUpload, Ours: Repeat(b, 15, cached)})

	var peaks []int64
	for _, size := range []int64{64 << 20, 512 << 20} {
		peaks = append(peaks, Repeat(b, 1, r.command(r.ours, append(staged, "--files", yarnFile(b, "data", size))...)).Peak)
	}
	Note(Figure{
		What: "YARN submit, peak memory with a file of 64 MB and of 512 MB", Value: Megabytes(peaks[0]) + ", " + Megabytes(peaks[1]),
		Target: "within 25%", Met: peaks[1] <= peaks[0]*5/4,
	})
}
