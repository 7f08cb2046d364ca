package lab

import (
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/java"
)

// Properties returns the system properties of a JVM started with the host's SPARK_SUBMIT_OPTS.
func Properties(host *env.Host) java.Properties {
	return java.SystemProperties(host, strings.Fields(host.Vars["SPARK_SUBMIT_OPTS"]))
}
