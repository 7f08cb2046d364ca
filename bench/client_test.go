package bench

import (
	"slices"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkClientMode runs the small SQL job on a cluster, with one executor of two cores.
func BenchmarkClientMode(b *testing.B) {
	home, ours := lab.Spark(b, lab.Newest()), lab.Bin(b)+"/spark-submit"
	java, _ := smallJobs(b, home)
	job := append([]string{"--executor-cores=2", "--total-executor-cores=2", "--num-executors=1"}, java[2:]...)
	b.Run("standalone", func(b *testing.B) {
		l, cluster := newLoop(b, home), lab.StartStandalone(b, lab.Newest())
		worker := cluster.StartWorker()
		lab.Expect(b, lab.Run(b, l.command(ours, "--warm")), 0)
		l.clientMode("a standalone worker", 3, append([]string{"--master", cluster.RPC}, job...), func() []string {
			lab.Must(b, worker.Cmd.Process.Signal(syscall.SIGTERM))
			worker.Wait()
			cluster.StartWorker("FIRESTEEL_CACHE_DIR="+l.vars["FIRESTEEL_CACHE_DIR"], "SPARK_CONF_DIR="+l.vars["SPARK_CONF_DIR"])
			return nil
		})
	})
	b.Run("YARN", func(b *testing.B) {
		// The containers get none of the options that make those of tests quick.
		l, cluster := newLoop(b, home), lab.StartHadoop(b, lab.HadoopOptions{Site: map[string]string{"yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS": "-Dbench"}})
		l.vars["HADOOP_CONF_DIR"] = cluster.ConfDir
		lab.Expect(b, lab.Run(b, l.command(ours, "--warm")), 0)
		l.clientMode("YARN", 2, append([]string{"--master=yarn", "--conf=spark.yarn.jars=local:" + home + "/jars/*"}, job...), func() []string {
			lab.Expect(b, lab.Run(b, l.command(ours, "--warm-node", l.dir+"/java")), 0)
			return []string{"--conf=spark.yarn.appMasterEnv.JAVA_HOME=" + l.dir + "/java", "--conf=spark.executorEnv.JAVA_HOME=" + l.dir + "/java"}
		})
	})
}

// clientMode measures stock, then a driver in a ready spare, and then that with
// the cluster's JVMs from an archive. warmCluster returns the flags for those.
func (l loop) clientMode(cluster string, target float64, job []string, warmCluster func() []string) {
	median := func(prepare func(), words ...string) Sample {
		var samples []Sample
		for range 3 {
			prepare()
			samples = append(samples, Sample{Wall: l.query(slices.Concat(words, job)...).Wall})
		}
		return Median(samples)
	}
	spared, ready := []string{lab.Bin(l.b) + "/spark-submit", "--spare"}, func() { l.await() }
	stock := median(func() {}, l.vars["SPARK_HOME"]+"/bin/spark-submit")
	l.query(slices.Concat(spared, job)...)
	work := "Small SQL job in client mode on " + cluster + ": driver in a spare"
	Compare(Comparison{Work: work, Stock: stock, Ours: median(ready, spared...)})
	Compare(Comparison{Work: work + ", executor from an archive", Stock: stock, Ours: median(ready, append(spared, warmCluster()...)...), WallTarget: target})
}
