package release

// The standalone clients.
var (
	// RESTForwardsMesosVars: MESOS_* variables pass the REST client's filter.
	RESTForwardsMesosVars = until("4.0.0")
	// KeepsHostVarsHome: SPARK_LOCAL_IP and SPARK_LOCAL_HOSTNAME are not sent to
	// the driver, and RPC filters the environment as REST does, unless
	// spark.standalone.submit.filterEnvironment is false.
	KeepsHostVarsHome = since("4.3.0")
	// RewordedStandaloneLog: some of the clients' log lines read differently.
	RewordedStandaloneLog = since("4.0.0")
)
