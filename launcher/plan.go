// Package launcher works out what a submission runs: Prepare turns arguments
// into a Plan, and the command builders turn them into a java command.
package launcher

// Manager is a kind of cluster manager.
type Manager string

// The cluster managers, as the master URL selects them.
const (
	Local      Manager = "local"
	Standalone Manager = "standalone"
	YARN       Manager = "yarn"
	Kubernetes Manager = "kubernetes"
	Mesos      Manager = "mesos"
)

// The main classes that Spark runs to submit in cluster mode.
const (
	RESTClient       = "org.apache.spark.deploy.rest.RestSubmissionClientApp"
	RPCClient        = "org.apache.spark.deploy.ClientApp"
	YARNClient       = "org.apache.spark.deploy.yarn.YarnClusterApplication"
	KubernetesClient = "org.apache.spark.deploy.k8s.submit.KubernetesClientApplication"
)

// A Plan is what Spark's SparkSubmit would go on to run.
type Plan struct {
	// MainClass, Args and Classpath are Spark's childMainClass, childArgs and
	// childClasspath.
	MainClass string
	Args      []string
	Classpath []string
	// Conf is the SparkConf that MainClass starts with.
	Conf map[string]string
	// Origins tells, for each key of Conf that the user set, the flag, the
	// file and line, or the variable that it came from.
	Origins map[string]string

	Manager Manager
	// Cluster is true in cluster deploy mode.
	Cluster bool
	// ProxyUser is the value of --proxy-user.
	ProxyUser string
	// Fallback is the plan for the RPC gateway, which Spark turns to when the
	// master of a REST plan proves not to be a REST server.
	Fallback *Plan
	// Incomplete names what Spark would have to fetch or do before it could
	// finish this plan. If it is not empty, only the jvm route can run it.
	Incomplete string
}

// A Command is a process to become.
type Command struct {
	// Args starts with the program: a path, or a name to look up on Env's PATH.
	Args []string
	// Env is the whole environment.
	Env map[string]string
}
