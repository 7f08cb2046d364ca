// Package yarn submits in cluster mode without a JVM.
package yarn

import "github.com/firesteel-spark/firesteel/internal/cluster"

// New returns a client for the target.
func New(cluster.Target) (cluster.Client, error) {
	return nil, cluster.Refuse("there is no native yarn client")
}
