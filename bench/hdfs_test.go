package bench

import (
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// BenchmarkHDFS measures the default submission to YARN, which uploads all of Spark's jars.
func BenchmarkHDFS(b *testing.B) {
	home := lab.Spark(b, lab.Newest())
	cluster := lab.StartHadoop(b, lab.HadoopOptions{NoNodeManager: true})
	app := lab.WriteFile(b, filepath.Join(b.TempDir(), "app.jar"), "jar")
	submit := func(vars env.Vars, program string) func() *exec.Cmd {
		return func() *exec.Cmd {
			emptyHDFS(b, cluster)
			return lab.Command(vars, program, "--master", "yarn", "--deploy-mode", "cluster", "--conf", "spark.yarn.submit.waitAppCompletion=false", "--class", "App", app)
		}
	}
	vars := cluster.Vars(b, home)
	noJava := maps.Clone(vars)
	noJava["JAVA_HOME"] = "/nonexistent" // A fall to the jvm route fails, and is not measured.
	stock, ours := submit(vars, home+"/bin/spark-submit"), submit(noJava, filepath.Join(lab.Bin(b), "spark-submit"))

	Repeat(b, 2, ours) // The servers' own JVMs warm up, for both clients.
	Compare(Comparison{Work: "YARN submit, uploading Spark's jars", Stock: Repeat(b, 3, stock), Ours: Repeat(b, 5, ours), WallTarget: 4})

	size := jarsSize(b, home)
	floors := make([]Sample, 5)
	for i := range floors {
		floors[i].Wall = writeZeros(b, cluster, size)
	}
	Note(Figure{
		What:  fmt.Sprintf("That upload's floor: the DataNode taking %s that are already in memory, with no process to start", Megabytes(size)),
		Value: Duration(Median(floors).Wall),
	})
}

// emptyHDFS removes what the last run wrote, and waits until the DataNode has too.
func emptyHDFS(b *testing.B, cluster *lab.Hadoop) {
	cluster.Shell(b, "-rm", "-r", "-f", "/user/*")
	lab.Eventually(b, "the DataNode to delete its blocks", func() bool {
		blocks, err := filepath.Glob(filepath.Join(cluster.DataDir(0), "current/*/current/finalized/*/*/blk_*"))
		return err == nil && len(blocks) == 0
	})
}

func jarsSize(b *testing.B, home string) (size int64) {
	jars, err := filepath.Glob(home + "/jars/*.jar")
	if err != nil {
		b.Fatal(err)
	}
	for _, jar := range jars {
		info, err := os.Stat(jar)
		if err != nil {
			b.Fatal(err)
		}
		size += info.Size()
	}
	return size
}

// writeZeros times one file whose content costs nothing to produce.
func writeZeros(b *testing.B, cluster *lab.Hadoop, size int64) time.Duration {
	emptyHDFS(b, cluster)
	host := &env.Host{Vars: cluster.Vars(b, ""), Version: lab.Newest()}
	conf, err := hadoop.Load(host, lab.Properties(host), nil)
	if err != nil {
		b.Fatal(err)
	}
	user, err := hadoop.LogIn(host, conf, hadoop.Identity{})
	if err != nil {
		b.Fatal(err)
	}
	files := storage.New(host, conf, user)
	defer files.Close()
	zeros, start := make([]byte, 256<<10), time.Now()
	err = files.Create(b.Context(), storage.ParsePath("floor"), storage.CreateOptions{}, func(w io.Writer) (err error) {
		for left := size; left > 0 && err == nil; left -= int64(len(zeros)) {
			_, err = w.Write(zeros[:min(left, int64(len(zeros)))])
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}
