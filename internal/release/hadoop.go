package release

// How Spark fills in the Hadoop configuration.
var (
	// S3EndpointFromEnvironment copies AWS_ENDPOINT_URL to fs.s3a.endpoint.
	S3EndpointFromEnvironment = since("4.0.0")
	// DefaultS3Endpoint sets fs.s3a.endpoint when neither it nor a region is given.
	DefaultS3Endpoint = until("4.0.0")
	// TimelineTokenOnlyWithSPNEGO fetches no timeline token from a server whose
	// web port does without Kerberos. It came with Hadoop 3.4.
	TimelineTokenOnlyWithSPNEGO = since("4.0.0")
	// SameFileSystemByHost compares the canonical names of two file systems'
	// hosts, where earlier releases ask for the same spelling.
	SameFileSystemByHost = since("4.0.0")
	// NestedMountPoints lets one mount point of a viewfs lie beneath another.
	NestedMountPoints = since("4.0.0")
)
