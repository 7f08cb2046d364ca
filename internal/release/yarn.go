package release

// What differs between the YARN clients.
var (
	// YARNProcessorLimit reads spark.driver.limitActiveProcessorCount.enabled.
	YARNProcessorLimit = since("4.2.0")
	// YARNLogsNewID logs an application's id as soon as it is assigned.
	YARNLogsNewID = since("4.3.0")
)
