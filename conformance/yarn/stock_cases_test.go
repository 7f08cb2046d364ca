package yarn

import (
	"strings"

	"github.com/firesteel-spark/firesteel/env"
)

// A stockCase is one command line for both clients.
type stockCase struct {
	name string
	// line is split at spaces. A word key=value stands for --conf key=value, ␣ for a space in a word,
	// HDFS for the default file system and DIR for the working directory.
	line string
	// args are the application's.
	args []string
	vars env.Vars
	// fails is true if stock is to reject the line.
	fails bool
}

func (c stockCase) words(hdfs, dir string) []string {
	words := []string{"--deploy-mode", "cluster", "--queue", "parked", noWait}
	if !strings.Contains(c.line, "spark.yarn.jar") && !strings.Contains(c.line, "spark.yarn.archive") && c.name != "uploaded libraries" {
		words = append(words, "--conf", "spark.yarn.jars=local:/opt/spark/jars/*")
	}
	for _, word := range strings.Fields(c.line) {
		if strings.HasPrefix(word, "spark.") {
			words = append(words, "--conf")
		}
		words = append(words, strings.NewReplacer("␣", " ", "HDFS", hdfs, "DIR", dir).Replace(word))
	}
	return append(words, c.args...)
}

const javaApp = " --class org.example.App app.jar"

var stockCases = []stockCase{
	{name: "plain", line: javaApp},
	{name: "arguments", line: javaApp, args: []string{"two words", "", "it's", `say "hi"`, "$HOME", "--class", "-x=ü✓", "a;b|c&d", "line\nbreak", "{one}"}},
	{name: "uploaded libraries", line: javaApp},
	{name: "archive on HDFS", line: "spark.yarn.archive=HDFS/tmp/shared/libs.zip" + javaApp},
	{name: "archive on this machine", line: "spark.yarn.archive=bundle.zip" + javaApp},
	{name: "jars by glob", line: "spark.yarn.jars=hdfs:///tmp/shared/jars/*,local:/opt/extra.jar,other/*.jar" + javaApp},
	{name: "jars by former key", line: "spark.yarn.jar=HDFS/tmp/shared/jars/one.jar" + javaApp},
	{name: "application on HDFS", line: "--class App HDFS/tmp/shared/jars/one.jar"},
	{name: "application on the nodes", line: "--jars local:/opt/dep.jar,lib.jar --files local:/etc/hosts --class App local:/opt/app.jar"},
	{name: "no application jar", line: "--class org.apache.livy.Driver spark-internal"},
	{name: "aliases", line: "--jars lib.jar#renamed.jar --files data.txt#alias.txt,empty --archives bundle.zip#unpacked,deps.zip" + javaApp},
	{name: "visibility", line: "--files HDFS/tmp/shared/open.txt#o,hdfs:///tmp/shared/secret.txt,HDFS/tmp/closed/inside.txt" + javaApp},
	{name: "odd names and a folder", line: "--files ünï␣cödé␣100%.txt spark.yarn.dist.files=file:DIR/tree" + javaApp},
	{name: "duplicate jars", line: "--jars lib.jar,other/lib.jar,app.jar" + javaApp},
	{name: "distributed by keys", line: "spark.yarn.dist.files=data.txt spark.yarn.dist.jars=lib.jar spark.yarn.dist.archives=bundle.zip#b spark.files=empty" + javaApp},
	{name: "python", line: "app.py", args: []string{"--day", "2026-01-01"}},
	{name: "python files", line: "--py-files module.py,deps.zip,local:/opt/py/x.egg,HDFS/tmp/shared/remote.py spark.executor.pyspark.memory=256m app.py"},
	{
		name: "python environment",
		line: "spark.yarn.appMasterEnv.PYTHONPATH=/am spark.executorEnv.PYTHONPATH=/executor spark.yarn.appMasterEnv.PYSPARK_PYTHON=./env/python " +
			"spark.yarn.appMasterEnv.PYTHONHASHSEED=1 HDFS/tmp/shared/remote.py",
		vars: env.Vars{"PYTHONPATH": "/a:/b", "PYSPARK_PYTHON": "python3.11", "PYSPARK_DRIVER_PYTHON": "pypy"},
	},
	{name: "python archives", line: "app.py", vars: env.Vars{"PYSPARK_ARCHIVES_PATH": "local:/opt/pyspark.zip,deps.zip"}},
	{name: "packages", line: "--packages org.example.lab:top:1 --repositories file://DIR/repository spark.jars.ivy=DIR/ivy --jars lib.jar app.py"},
	{name: "R", line: "app.R", args: []string{"10"}},
	{name: "sizes", line: "--driver-memory 5g --driver-cores 3 --executor-memory 2g --num-executors 7 spark.driver.limitActiveProcessorCount.enabled=true" + javaApp},
	{name: "overhead", line: "spark.driver.memoryOverhead=1g spark.memory.offHeap.enabled=true spark.memory.offHeap.size=1g" + javaApp},
	{name: "overhead by former key", line: "spark.yarn.driver.memoryOverhead=700" + javaApp},
	{name: "overhead factor", line: "--driver-memory 3000m spark.driver.memoryOverheadFactor=0.33" + javaApp},
	{name: "least overhead", line: "spark.driver.minMemoryOverhead=500m" + javaApp},
	{
		name: "scheduling",
		line: "--name Nightly␣löad spark.yarn.tags=Livy-1,␣b,b spark.yarn.priority=3 spark.yarn.maxAppAttempts=1 " +
			"spark.yarn.am.attemptFailuresValidityInterval=1h spark.yarn.applicationType=ETL" + javaApp,
	},
	{name: "node label", line: "spark.yarn.am.nodeLabelExpression=ssd spark.yarn.executor.nodeLabelExpression=ssd" + javaApp},
	{name: "custom resources", line: "spark.driver.resource.gpu.amount=2 spark.driver.resource.fpga.amount=0 spark.yarn.driver.resource.licence.amount=1 spark.yarn.driver.resource.unheard.amount=5g" + javaApp},
	{name: "rolled logs", line: "spark.yarn.rolledLog.includePattern=std.* spark.yarn.rolledLog.excludePattern=stdout" + javaApp},
	{
		name: "ACLs", vars: env.Vars{"SPARK_USER": "sam"},
		line: "spark.admin.acls=ops spark.ui.view.acls=* spark.modify.acls=bob,ops spark.admin.acls.groups=wheel spark.modify.acls.groups=etl" + javaApp,
	},
	{
		name: "Java options",
		line: `--driver-java-options -Da="b␣c"␣-Did={{APP_ID}}␣-Xloggc:<LOG_DIR>/gc␣-Dq='it"s'␣-Dd=$X␣-Dh=` + "`hostname`" +
			` spark.driver.defaultJavaOptions=-XX:+UseG1GC spark.yarn.am.extraJavaOptions=-Dunused --driver-library-path /opt/"lib":$NATIVE` + javaApp,
	},
	{
		name: "class path", vars: env.Vars{"SPARK_DIST_CLASSPATH": "/gateway/hadoop/*:/etc/more"},
		line: "--driver-class-path /gateway/a.jar:b.jar --driver-library-path /gateway/native --jars lib.jar#l.jar,local:/gateway/dep.jar " +
			"spark.yarn.user.classpath.first=true spark.yarn.config.gatewayPath=/gateway spark.yarn.config.replacementPath={{ROOT}}" + javaApp,
	},
	{name: "Hadoop's class path", line: "spark.yarn.populateHadoopClasspath=true" + javaApp},
	{name: "configured class path", line: "spark.yarn.populateHadoopClasspath=true spark.hadoop.yarn.application.classpath=/a/*,␣/b" + javaApp},
	{name: "environment", line: "spark.yarn.appMasterEnv.CLASSPATH=/last spark.yarn.appMasterEnv.SPARK_USER=other spark.yarn.appMasterEnv.EMPTY= spark.executorEnv.A=b" + javaApp},
	{name: "Hadoop settings", line: "spark.hadoop.my.key=<a&b>${user.name} spark.hive.exec.x=1 spark.buffer.size=8192 spark.yarn.am.tokenConfRegex=my\\..*|fs.defaultFS" + javaApp},
	{name: "staging elsewhere", line: "spark.yarn.stagingDir=/tmp/stage spark.yarn.submit.file.replication=2 --files data.txt" + javaApp},
	{name: "staging on a disk", line: "spark.yarn.stagingDir=file://${env:STAGE} --files data.txt,HDFS/tmp/shared/open.txt" + javaApp},
	{name: "proxy user", line: "--proxy-user bob --files data.txt" + javaApp},
	{name: "main class from HDFS", line: "HDFS/tmp/shared/main.jar"},
	{name: "globs on HDFS", line: "--jars hdfs:///tmp/shared/jars/*.jar --files HDFS/tmp/shared/o*.txt#o" + javaApp},
	{
		name: "viewfs",
		line: "spark.hadoop.fs.defaultFS=viewfs://all spark.hadoop.fs.viewfs.mounttable.all.link./user=HDFS/user " +
			"spark.hadoop.fs.viewfs.mounttable.all.link./data=HDFS/tmp/shared --files data.txt,viewfs:///data/open.txt,HDFS/tmp/shared/secret.txt" + javaApp,
	},
	{name: "keytab", line: "--principal alice@EXAMPLE.ORG --keytab data.txt" + javaApp},
	{name: "properties file", line: "--properties-file job.properties spark.jars.ivySettings=ivy.xml --verbose" + javaApp},

	{name: "duplicate files", fails: true, line: "--files data.txt,other/data.txt#b" + javaApp},
	{name: "missing file", fails: true, line: "--files absent.txt" + javaApp},
	{name: "missing jars", fails: true, line: "spark.yarn.jars=HDFS/tmp/absent.jar" + javaApp},
	{name: "local archive", fails: true, line: "spark.yarn.archive=local:/libs.zip" + javaApp},
	{name: "large driver", fails: true, line: "--driver-memory 100g" + javaApp},
	{name: "large executors", fails: true, line: "--executor-memory 4g spark.executor.pyspark.memory=100g app.py"},
	{name: "unknown queue", fails: true, line: "--queue nowhere" + javaApp},
	{name: "memory as a resource", fails: true, line: "spark.yarn.driver.resource.memory.amount=1" + javaApp},
}
