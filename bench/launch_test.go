package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/launcher"
)

// untilExec returns an environment whose java exits at once, and a job for it.
func untilExec(b *testing.B) (vars env.Vars, job []string) {
	b.Helper()
	vars = lab.Vars(b, lab.Spark(b, lab.Newest()))
	vars["JAVA_HOME"], vars["SPARK_SCALA_VERSION"] = b.TempDir(), "2.13"
	if err := os.Mkdir(vars["JAVA_HOME"]+"/bin", 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.Symlink(lab.Need(b, "true", "install coreutils"), vars["JAVA_HOME"]+"/bin/java"); err != nil {
		b.Fatal(err)
	}
	return vars, []string{"--master", "local[2]", "--conf", "spark.sql.shuffle.partitions=8", "--conf", "spark.job.input=x", lab.Root() + "/examples/pi.py"}
}

// BenchmarkLaunch compares all that we do before exec with stock's launcher JVM
// alone, without the scripts around it.
func BenchmarkLaunch(b *testing.B) {
	vars, job := untilExec(b)
	lab.WriteFile(b, vars["SPARK_CONF_DIR"]+"/spark-defaults.conf", "spark.driver.memory 2g\nspark.eventLog.enabled false\n")
	stock := func() *exec.Cmd {
		return lab.Command(vars, "java", append([]string{"-Xmx128m", "-cp", vars["SPARK_HOME"] + "/jars/*", "org.apache.spark.launcher.Main", launcher.SubmitClass}, job...)...)
	}
	ours := func() *exec.Cmd { return lab.Command(vars, lab.Bin(b)+"/spark-submit", job...) }
	// Taking turns lets a slow spell of the machine hit both sides.
	var stockRuns, ourRuns []Sample
	for range 41 {
		stockRuns, ourRuns = append(stockRuns, Repeat(b, 1, stock)), append(ourRuns, Repeat(b, 5, ours))
	}
	Compare(Comparison{Work: "Client mode, until exec", Stock: Median(stockRuns), Ours: Median(ourRuns), WallTarget: 10})
	lab.WriteFile(b, vars["SPARK_CONF_DIR"]+"/spark-env.sh", "SPARK_LOCAL_DIRS=/tmp\n")
	Note(Figure{What: "Client mode, until exec, with a spark-env.sh", Value: Duration(Repeat(b, 101, ours).Wall)})
}

// BenchmarkSettings shows how the cost grows with the number of settings, half
// of them in a file and half on the command line.
func BenchmarkSettings(b *testing.B) {
	vars, job := untilExec(b)
	cost := func(settings int) Sample {
		var file strings.Builder
		var flags []string
		for i := range settings / 2 {
			fmt.Fprintf(&file, "spark.job.file.%d value %d\n", i, i)
			flags = append(flags, "--conf", fmt.Sprintf("spark.job.flag.%d=value %d", i, i))
		}
		lab.WriteFile(b, vars["SPARK_CONF_DIR"]+"/spark-defaults.conf", file.String())
		return Repeat(b, 31, func() *exec.Cmd { return lab.Command(vars, lab.Bin(b)+"/spark-submit", append(flags, job...)...) })
	}
	base, few, many := cost(0).Wall, cost(1000).Wall, cost(10000).Wall
	growth := float64(many-base) / float64(few-base)
	Note(Figure{
		What:   "Until exec with 0, 1,000 and 10,000 settings",
		Value:  fmt.Sprintf("%s, %s, %s: the settings' share grows %.1f×", Duration(base), Duration(few), Duration(many), growth),
		Target: "about 10×", Met: growth < 13,
	})
}
