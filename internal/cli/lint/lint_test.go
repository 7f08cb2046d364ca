package lint

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

func newHost(t *testing.T) *env.Host {
	dir := t.TempDir()
	for _, name := range []string{"job.py", "app.jar", "runnable", "input.csv", "pkg/__init__.py"} {
		lab.WriteFile(t, dir+"/"+name, "")
	}
	return &env.Host{Dir: dir, Home: dir, ConfDir: dir, Version: "3.5.5", Scala: "2.12", Vars: env.Vars{"HADOOP_CONF_DIR": dir}}
}

// hintsFor returns the hints of the parser and of Find, one on a line.
func hintsFor(host *env.Host, words []string) string {
	a, err := args.Parse(host, words)
	return strings.Join(append(diag.Hints(err), Find(a)...), "\n")
}

const k8s = "--master k8s://h:1 --deploy-mode cluster "

func TestMistakes(t *testing.T) {
	host := newHost(t)
	for line, want := range map[string]string{
		"--master spark-master:7077 job.py":                                 "write spark://spark-master:7077",
		"--master spark:/host:7077 job.py":                                  "write spark://host:7077",
		"--master spark:host:7077 job.py":                                   "write spark://host:7077",
		"--master spark:7077 job.py":                                        "write spark://spark:7077",
		"--master spark1:7077,spark2:7077 --kill driver-1":                  "write spark://spark1:7077,spark2:7077",
		"--master localhost:7077 job.py":                                    "write spark://localhost:7077",
		"--status driver-1":                                                 "--status needs the master that the job was submitted to: add --master spark://",
		"--status ns:pi-driver":                                             "add --master k8s://",
		"--driver-java-options -Da=1 -Db=2 job.py":                          "--driver-java-options ends at the first space: put quotes",
		"-c spark.executor.extraJavaOptions=-ea -Xss1m x.py":                "--conf ends at the first space: put quotes",
		"--jars a.jar:b.jar job.py":                                         "--jars is read as one file",
		"-c spark.jars=/a.jar:/b.jar job.py":                                "spark.jars (--conf) is read as one file",
		"--driver-class-path a.jar,b.jar job.py":                            "put colons between",
		`--py-files '["lib.py"]' job.py`:                                    "the brackets and quotes in --py-files",
		"--class Main --jars app.jar":                                       "--jars took app.jar as its value",
		"--class Main --jars app.jar input.csv":                             "--jars took app.jar as its value",
		"--class Main --jars app.jar s3a://b/in":                            "--jars took app.jar as its value",
		"--jars --class Main app.jar":                                       "--jars took --class as its value",
		k8s + "--driver-memory 4GB job.py":                                  "write 4096m in place of 4GB",
		"--py-files pkg job.py":                                             "python -m zipfile -c pkg.zip pkg",
		"--packages io.delta:delta-spark_2.13:3.2.0 job.py":                 "use delta-spark_2.12",
		"-c spark.jars.ivy=~/.ivy2 job.py":                                  "the ~ in spark.jars.ivy (--conf)",
		"--jars a.jar,~/b.jar job.py":                                       "the ~ in --jars",
		"-c spark.yarn.executorEnv.X=1 job.py":                              "did you mean spark.executorEnv.X?",
		"-c spark.kubernetes.driver.limit.memory=1g job.py":                 "did you mean spark.driver.memory and",
		"-c spark.kubernetes.executor.instances=2 job.py":                   "did you mean spark.executor.instances?",
		"--dry-run missing.py":                                              "missing.py does not exist",
		k8s + "-c " + imageKeys[0] + "=apache/spark:4.0.1-python3 job.py":   "names Spark 4.0.1, and the job is submitted as Spark 3.5.5",
		k8s + "-c " + imageKeys[0] + "=r:5000/etl:7-spark3.4.1 job.py":      "names Spark 3.4.1",
		"--master k8s://h:1 -c " + imageKeys[0] + "=spark-py:v3.5.1 job.py": "names Spark 3.5.1",
	} {
		if got := hintsFor(host, sparkconf.SplitCommand(line)); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s\ngot %q\nwant one hint with %q", line, got, want)
		}
	}
}

func TestCorrectLinesGetNoHint(t *testing.T) {
	host := newHost(t)
	for _, line := range []string{
		"--master spark://spark-master:7077 --status driver-1", "--master local[2] --dry-run job.py", "--dry-run local:///in/the/image.py",
		"--jars hdfs://nn:8020/a.jar,s3a://b/c.jar --driver-class-path a.jar:b.jar --files data[0-9].csv job.py",
		"--class Main --jars a.jar runnable", "--class Main --jars a.jar https://repo/download?id=7", "--name job.py job.py", "--py-files lib.py pyspark-shell",
		"--master yarn --deploy-mode cluster --driver-memory 4GB --py-files pkg job.py",
		"--packages io.delta:delta-spark_2.12:3.2.0,org.postgresql:postgresql:42.7.0 -c spark.app.name=a~/b -c spark.my.path=~/x job.py",
		k8s + "-c " + imageKeys[0] + "=spark:3.5.1 job.py", k8s + "-c " + imageKeys[0] + "=my-spark-app:4.0.1 job.py",
		k8s + "-c " + imageKeys[0] + "=spark:3.5.5-scala2.13 --packages g:a_2.13:1 job.py", k8s + "-c " + imageKeys[0] + "=spark:2024.1.5 job.py",
	} {
		if got := hintsFor(host, sparkconf.SplitCommand(line)); got != "" {
			t.Errorf("%s\ngot %q", line, got)
		}
	}
}

func TestPySparkWithoutShellName(t *testing.T) {
	host := newHost(t)
	host.Vars["_PYSPARK_DRIVER_CONN_INFO_PATH"], host.Vars["PYSPARK_SUBMIT_ARGS"] = "/tmp/x", "--jars a.jar"
	if got := hintsFor(host, []string{"--jars", "a.jar"}); got != "PYSPARK_SUBMIT_ARGS has to end with the word pyspark-shell" {
		t.Errorf("got %q", got)
	}
}

func TestUTF16WithoutMark(t *testing.T) {
	host := newHost(t)
	lab.WriteFile(t, host.Dir+"/spark-defaults.conf", strings.Join(strings.Split("spark.a=1\n", ""), "\x00")+"\x00")
	if got := hintsFor(host, []string{"job.py"}); got != host.Dir+"/spark-defaults.conf:1 holds a NUL byte: save the file as UTF-8" {
		t.Errorf("got %q", got)
	}
}

func TestFileSourcedTooLate(t *testing.T) {
	host := newHost(t)
	lab.WriteFile(t, host.Home+"/bin/spark-class", "#!/bin/bash\nif true; then\n  RUNNER=java\nfi\n[ -f late.sh ] && . late.sh\n$RUNNER org.apache.spark.launcher.Main\n")
	if got := Script(host); len(got) != 1 || !strings.Contains(got[0], "spark-class:5 sources a file") {
		t.Errorf("got %q", got)
	}
}

// TestNoHintQuotesASecret makes the mistakes that move a secret out of its value.
func TestNoHintQuotesASecret(t *testing.T) {
	words := []string{
		"-c spark.db.password=a SECRET", "-c spark.db.password=a, SECRET", "-c db.password=SECRET", "-c db.password:SECRET=", "–conf=spark.db.password=SECRET",
		"' --conf=spark.db.password=SECRET'", "-c “spark.db.password=SECRET”", "-c spark.db.password=“SECRET”", "-c spark.ssl.keyPasword=SECRET",
		"--driver-java-options -Da=1 -Dpassword=SECRET", "--master ann:SECRET@host:7077", "-c spark.firesteel.token=SECRET", "--jars a.jar", "--name", "job.py",
	}
	lines := []string{
		"spark.token a\nSECRET", "spark.token a\neyJSECRET.payload.signature", "spark.token a\nSECRET.b==", "spark.token a\nab/SECRET.c d",
		`spark.token "SECRET"`, "spark.token SECRET # old", `spark.token a\SECRET`, "export TOKEN=SECRET",
	}
	host, random, hinted := newHost(t), rand.New(rand.NewPCG(9, 10)), 0
	for range 500 {
		line := fmt.Sprintf("%s %s job.py %[1]s", words[random.IntN(len(words))], words[random.IntN(len(words))])
		file := lab.WriteFile(t, host.Dir+"/spark-defaults.conf", lines[random.IntN(len(lines))])
		got := hintsFor(host, sparkconf.SplitCommand(line))
		if hinted += min(len(got), 1); strings.Contains(got, "SECRET") {
			t.Fatalf("%s\nwith %q\ngot %s", line, lab.ReadFile(t, file), got)
		}
	}
	if hinted < 400 {
		t.Errorf("only %d lines got a hint", hinted)
	}
}
