package launch

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

// A case is written as in a shell: variables, then spark-submit's arguments, or
// "class" and spark-class's. ^M is a carriage return, and ^J a line feed.

var targets = []string{
	"", "--master local[2]", "--master spark://127.0.0.1:1", "--master yarn", "--master k8s://127.0.0.1:1", "--master mesos://127.0.0.1:1",
	"--master spark://127.0.0.1:1,127.0.0.1:2 --deploy-mode cluster",
	"--master spark://127.0.0.1:1 --deploy-mode cluster -c spark.master.rest.enabled=true",
	"--deploy-mode=cluster --master=yarn",
	"--master k8s://https://127.0.0.1:1 --deploy-mode cluster",
	"--master mesos://127.0.0.1:1 --deploy-mode cluster -c spark.master.rest.enabled=true",
	"--master local --deploy-mode cluster",
	"--remote sc://127.0.0.1:1",
}

var applications = []string{
	"app.jar", "--class com.example.Main plain.jar one 'two words' '' --master x", "job.py --flag", "job.R x", "--class Main spark-internal",
	"--class Main local:///opt/app.jar", "pyspark-shell", "sparkr-shell", "--class org.apache.spark.repl.Main -i init.scala",
	"--class org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver -e 'select 1' --database=db -v",
	"--class org.apache.spark.sql.hive.thriftserver.HiveThriftServer2 --hiveconf a=b",
	"--class org.apache.spark.sql.connect.service.SparkConnectServer",
}

var options = []string{
	"--name job", "--name='my job'", "--name ''", "-c spark.app.name=by-conf", "--verbose", "-v", "--supervise", "--supervise=no",
	"--driver-memory 2g", "--driver-memory=512m", "-c spark.driver.memory=6g", "--driver-cores 2", "-c spark.driver.cores=3",
	"--executor-memory 4G", "-c spark.executor.memory=1536m", "--executor-cores 2", "--num-executors 7", "--total-executor-cores 9",
	"--queue etl", "--proxy-user alice", "-c spark.submit.proxyUser.allowCustomClasspathInClusterMode=true",
	"--jars lib/a.jar,lib/b.jar", "--jars 'lib/*.jar'", "--jars lib/{a}.jar", "--jars missing.jar", "--jars lib/sub", "--jars 'none/*.jar'",
	"--jars local:/opt/x.jar,,lib/a.jar", "--jars ./lib/../lib/a.jar", "--jars 'lib/**/*.jar'", "--jars 'lib/?.jar'", "-c spark.jars=lib/a.jar",
	"--jars link.jar", "--files link.jar#alias", "--files data.txt#alias", "--files 'data 2.txt'", "--files 'data*'", "--files ''", "-c 'spark.files=data.txt, lib.py'",
	"--archives env.tgz#env", "-c spark.archives=env.tgz", "--py-files lib.py,deps.zip", "--py-files local:///opt/lib.py", "-c spark.submit.pyFiles=deps.zip",
	"-c spark.yarn.dist.jars=lib/b.jar", "-c spark.yarn.dist.pyFiles=lib.py", "-c spark.yarn.dist.archives=env.tgz#e",
	"--driver-java-options '-Da=1 \"-Db=two words\" -Dspark.from.option=x'", "-c spark.driver.defaultJavaOptions=-Dfirst=1",
	"--driver-class-path classes:/opt/x.jar:classes", "--driver-class-path ' '", "--driver-library-path /opt/lib",
	"--properties-file job.conf", "--properties-file=job.conf", "--conf=spark.a=b=c", "-c spark.empty=", "-c not.spark=1", "-c =1",
	"-c spark.a=1 -c spark.b=2 -c spark.a=3", "-c 'spark.unicode=é ☃ 😀'", "-c 'spark.line=a^Jb'", "-c spark.cr=a^M", "--name job^M",
	"-c spark.ui.showConsoleProgress=false", "-c spark.driver.host=h", "-c spark.app.submitTime=5", "-c spark.driver.supervise=true",
	"--exclude-packages a:b", "--repositories http://127.0.0.1:1/m2", "-c spark.jars.ivy=/tmp/ivy",
	"--principal me@EXAMPLE.COM --keytab user.keytab", "-c spark.yarn.keytab=user.keytab", "--keytab local:///opt/k",
	"-c spark.api.mode=connect", "-c spark.api.mode=classic",
}

// laterOptions are errors in some releases.
var laterOptions = []string{
	"--load-spark-defaults", "--properties-file job.conf --load-spark-defaults", "--driver-default-class-path /opt/d.jar",
	"--extra-properties-file extra.conf", "--extra-properties-file extra.conf --properties-file job.conf --extra-properties-file connect.conf",
}

var variables = []string{
	"SPARK_CONF_DIR=conf/defaults", "SPARK_CONF_DIR=conf/defaults", "SPARK_CONF_DIR=conf/master", "SPARK_CONF_DIR=conf/opts", "SPARK_CONF_DIR=missing",
	"SPARK_DRIVER_MEMORY=7g", "SPARK_MEM=8g", "SPARK_EXECUTOR_MEMORY=9g", "SPARK_EXECUTOR_CORES=5", "SPARK_YARN_APP_NAME=from-env",
	"MASTER=local[3]", "DEPLOY_MODE=client", "'SPARK_SUBMIT_OPTS=-Dspark.from.env=1 -Dspark.executor.memory=2g -Xss4m'",
	"SPARK_DAEMON_MEMORY=3g", "SPARK_DAEMON_JAVA_OPTS=-Ddaemon=1", "LD_LIBRARY_PATH=/usr/lib/x", "YARN_CONF_DIR=hadoop/",
	"SPARK_DIST_CLASSPATH=/opt/a.jar::classes", "SPARK_CONNECT_MODE=1", "SPARK_SCALA_SHELL=1", "JAVA_HOME=/opt/jdk/",
}

var particular = []string{
	// Grammar.
	"--master", "--bogus app.jar", "--name= app.jar", "-vh", "--conf novalue app.jar", "--conf", "--mas local app.jar", "--verbose", "-- app.jar",
	"--name --master app.jar", "--name=a^Jb app.jar", "--verbose^M app.jar", "app.jar^M", "--class A app.jar arg^M", "-c=spark.a=b app.jar",
	"--master a --master local[4] app.jar", "--class A --class B app.jar", "--class '' app.jar", "--class A ''", "--master '' app.jar",
	"--driver-memory 2g -c spark.driver.memory=3g app.jar", "-c spark.driver.memory=3g --driver-memory 2g app.jar",
	"--executor-memory 2g -c spark.executor.memory=3g --master yarn app.jar", "--properties-file missing.conf app.jar", "--properties-file lib app.jar",
	"--properties-file cluster.conf app.jar", "--properties-file cluster.conf --deploy-mode client app.jar",
	// Validation.
	"--deploy-mode both app.jar", "-c spark.submit.deployMode=both app.jar", "DEPLOY_MODE=cluster MASTER=yarn app.jar", "MASTER= app.jar",
	"--master yarn-cluster app.jar", "--master nonsense app.jar", "--master sparkle --deploy-mode cluster app.jar", "--master k8s://ftp://h app.jar",
	"--master k8s://http://127.0.0.1:1 app.jar", "--master k8s app.jar", "--master mesos://h --deploy-mode cluster app.jar",
	"--driver-memory 0 app.jar", "--driver-memory 1.5g app.jar", "--driver-memory 512mb app.jar", "--driver-memory 2048 app.jar",
	"--driver-memory 2Gi app.jar", "--executor-memory 2gib app.jar", "--executor-memory lots app.jar", "--executor-memory ' 2g ' app.jar",
	"--executor-cores 0 app.jar", "--executor-cores +2 app.jar", "--driver-cores x app.jar", "--total-executor-cores -1 app.jar",
	"--num-executors 0 app.jar", "--num-executors 99999999999 app.jar", "--num-executors 0 -c spark.dynamicAllocation.enabled=TRUE app.jar",
	"--proxy-user a --principal b app.jar", "--principal p --keytab missing app.jar", "--principal p --keytab local:///missing app.jar",
	"--remote sc://h --master local app.jar", "SPARK_REMOTE=sc://h job.py", "-c spark.remote=sc://h -c spark.api.mode=classic job.py",
	"--remote local --master local -c spark.local.connect=1 job.py", "-c spark.master.rest.enabled=maybe app.jar",
	"--driver-java-options -Xmx2g app.jar", "--driver-java-options -Dname=Xmx app.jar", "--driver-java-options '\"open' app.jar",
	"--master yarn --deploy-mode cluster --driver-java-options '\"open' app.jar", "'SPARK_SUBMIT_OPTS=\"open' app.jar",
	// Resources.
	"--class A link.jar", "folded.jar", "late.jar", "unended.jar", "plain.jar", "text.jar", "missing.jar", "local:///opt/app.jar", "spark-shell", "--class A 'my app.jar'",
	"--class A lib/é.jar", "--class A lib/100%.jar", "--class A lib", "--class A app.jar#alias", "job.r", "--class Ignored job.py",
	"--files 'lib/*.jar#one' app.jar", "--files 'data.*#one' app.jar", "--jars 'lib/[ab].jar' app.jar", "--jars file:lib/a.jar app.jar",
	"--jars 'lib/a.jar, lib/b.jar' app.jar", "--py-files 'data 2.txt' job.py", "-c spark.jars=${spark.x} -c spark.x=lib/a.jar app.jar",
	"--master yarn --deploy-mode cluster --class A --jars http://127.0.0.1:1/a.jar --files https://127.0.0.1:1/f#g http://127.0.0.1:1/app.jar",
	"--master spark://h:1 --deploy-mode cluster --packages a:b:1 --exclude-packages c:d --repositories http://127.0.0.1:1 --class A hdfs://nn/app.jar",
	"--master k8s://h:1 -c spark.kubernetes.submitInDriver=true -c spark.app.submitTime=1 --class A app.jar",
	// Other actions.
	"--status id --master spark://h:1", "--kill id --master k8s://h:1", "--kill a --status b", "--status a --status b", "--version",
	"--version --kill a --kill b", "--kill a --version", "--status id app.jar x",
	// Wrappers.
	"pyspark-shell-main", "pyspark-shell-main --name 'a \"b\" \\c' --driver-library-path /l -c spark.pyspark.python=py2", "pyspark-shell-main extra",
	"PYSPARK_DRIVER_PYTHON=ipython 'PYSPARK_DRIVER_PYTHON_OPTS=notebook \"a b\"' PYSPARK_PYTHON=p pyspark-shell-main",
	"pyspark-shell-main -c spark.pyspark.driver.python=d", "pyspark-shell-main --remote sc://h", "pyspark-shell-main --remote sc://h --master local",
	"pyspark-shell-main -c spark.remote=sc://h", "pyspark-shell-main -c spark.api.mode=Connect --master local[2]", "SPARK_CONNECT_MODE=1 pyspark-shell-main",
	"SPARK_CONF_DIR=conf/master pyspark-shell-main --remote sc://h", "pyspark-shell-main --version", "pyspark-shell-main --num-executors 0",
	"sparkr-shell-main --master local", "SPARKR_DRIVER_R=myR sparkr-shell-main --no-save", "sparkr-shell-main -c spark.r.shell.command=r2 --remote sc://h",
	"run-example SparkPi 10", "run-example --master local --jars lib/a.jar org.apache.spark.examples.sql.X --a", "run-example", "run-example --class A",
	"SPARK_SCALA_SHELL=1 --class org.apache.spark.repl.Main --remote sc://h", "--class org.apache.spark.repl.Main -usejavacp -classpath x --name n",
	"--class org.apache.spark.repl.Main --load-spark-defaults", "--class org.apache.spark.sql.application.ConnectRepl --class Other x",
}

var classes = []string{
	"org.apache.spark.deploy.master.Master --port 7077", "org.apache.spark.deploy.worker.Worker spark://h:1", "org.apache.spark.deploy.history.HistoryServer",
	"org.apache.spark.deploy.ExternalShuffleService", "org.apache.spark.executor.CoarseGrainedExecutorBackend --cores 1", "org.apache.hive.beeline.BeeLine -u x",
	"org.apache.spark.executor.MesosExecutorBackend", "org.apache.spark.deploy.mesos.MesosClusterDispatcher",
	"org.apache.spark.deploy.mesos.MesosExternalShuffleService", "com.example.Any '' --master x^M",
}

var classVariables = []string{
	"", "SPARK_CONF_DIR=conf/opts SPARK_REMOTE=sc://h", "SPARK_CONNECT_BEELINE=1 SPARK_DAEMON_JAVA_OPTS=-Xmx1g",
	"SPARK_DAEMON_MEMORY=2g SPARK_EXECUTOR_MEMORY=3g SPARK_DRIVER_MEMORY=4g SPARK_BEELINE_MEMORY=5g SPARK_DAEMON_CLASSPATH=classes " +
		"SPARK_EXECUTOR_CLASSPATH=/e.jar 'SPARK_DAEMON_JAVA_OPTS=-Dd \"-Dq=a b\"' SPARK_MASTER_OPTS=-Dm SPARK_WORKER_OPTS=-Dw SPARK_HISTORY_OPTS=-Dh " +
		"SPARK_SHUFFLE_OPTS=-Ds SPARK_EXECUTOR_OPTS=-De SPARK_BEELINE_OPTS=-Db",
}

// allCases has every option alone, every application on every target, and
// mixtures drawn from a fixed seed.
func allCases() []string {
	cases := slices.Clone(particular)
	for _, target := range targets {
		for _, application := range applications {
			cases = append(cases, target+" "+application)
		}
	}
	for _, option := range slices.Concat(options, laterOptions) {
		cases = append(cases, "SPARK_CONF_DIR=conf/defaults "+option+" app.jar")
	}
	for _, class := range classes {
		for _, vars := range classVariables {
			cases = append(cases, vars+" class "+class)
		}
	}
	random := rand.New(rand.NewPCG(2, 7))
	some := func(pool []string, most int) (picked []string) {
		for range random.IntN(most + 1) {
			picked = append(picked, pool[random.IntN(len(pool))])
		}
		return picked
	}
	for range 600 {
		flags := append(some(options, 7), targets[random.IntN(len(targets)-2)])
		if random.IntN(8) == 0 {
			flags = append(flags, some(laterOptions, 1)...)
		}
		random.Shuffle(len(flags), func(i, j int) { flags[i], flags[j] = flags[j], flags[i] })
		application := applications[random.IntN(1+random.IntN(len(applications)))]
		cases = append(cases, strings.Join(slices.Concat(some(variables, 3), flags, []string{application}), " "))
	}
	return cases
}

// parseCase returns the variables of a case, and spark-class's arguments.
func parseCase(t *testing.T, text string) (vars map[string]string, argv []string) {
	t.Helper()
	words, err := sparkconf.SplitOptions(text)
	if err != nil {
		t.Fatal(err)
	}
	vars = map[string]string{}
	for _, word := range words {
		word = strings.NewReplacer("^M", "\r", "^J", "\n").Replace(word)
		if name, value, ok := strings.Cut(word, "="); ok && argv == nil && name[0] >= 'A' && name[0] <= 'Z' {
			vars[name] = value
		} else {
			argv = append(argv, word)
		}
	}
	if len(argv) > 0 && argv[0] == "class" {
		return vars, argv[1:]
	}
	return vars, append([]string{launcher.SubmitClass}, argv...)
}
