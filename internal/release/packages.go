package release

var (
	// VersionedIvyHome keeps packages in ~/.ivy2.5.2 instead of ~/.ivy2.
	VersionedIvyHome = since("4.0.0")
	// IvyKeepsPlainJar marks the releases known to ship an Ivy that returns
	// both jars when one POM asks for a module with and without a classifier.
	IvyKeepsPlainJar = since("4.0.5", "3.5.10")
)
