package yarn

import (
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// TestFailover kills the active one of two ResourceManagers under a client that waits.
func TestFailover(t *testing.T) {
	c := startCluster(t, lab.HadoopOptions{StandbyManager: true, NoHDFS: true, NoNodeManager: true})
	vars := c.client(t, lab.Spark(t, lab.Newest()), "alice")
	staging := "--conf=spark.yarn.stagingDir=" + t.TempDir()
	waiting := c.start(t, vars, parked(staging)...)
	waiting.Await("(state: ACCEPTED)")
	id := idPattern.FindString(waiting.Output())

	// The second job is submitted while neither server is active.
	c.ResourceManagers[1].Kill()
	late := c.start(t, vars, parked(staging, noWait)...)
	late.Await("Retrying connect to the ResourceManager")
	c.FailOverYARN(t)
	lab.Expect(t, late.Wait(), 0, "(state: ACCEPTED)")

	lab.Expect(t, c.start(t, vars, "--kill", id).Wait(), 0, "Killed application "+id)
	lab.Expect(t, waiting.Wait(), 1, "Failing over to rm1", "Application report for "+id+" (state: KILLED)", "Deleted staging directory")
}
