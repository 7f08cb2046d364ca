// Package standalone submits in cluster mode without a JVM.
package standalone

import "github.com/firesteel-spark/firesteel/internal/cluster"

// New returns a client for the target.
func New(cluster.Target) (cluster.Client, error) {
	return nil, cluster.Refuse("there is no native standalone client")
}
