package yarn

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (c *cluster) testFaults(t *testing.T) {
	c.testLostManagers(t)
	c.testLostMessages(t)
	c.asUser(t, "restart-without-recovery", c.testRestart)
	c.testFailedSubmissions(t)
	c.testSignals(t)
}

// through is the option that reaches the ResourceManager through a relay.
func (c *cluster) through(t *testing.T, decide func(string, []byte) relayAction) string {
	return "--conf=spark.hadoop.yarn.resourcemanager.address=" + relay(t, c.ResourceManager, decide)
}

// stagingThrough does the same for the NameNode.
func (c *cluster) stagingThrough(t *testing.T, decide func(string, []byte) relayAction) string {
	return "--conf=spark.hadoop.fs.defaultFS=hdfs://" + relay(t, c.NameNode, decide)
}

const impatient = "--conf=spark.hadoop.yarn.resourcemanager.connect.max-wait.ms=0"

func (c *cluster) pair(t *testing.T, first, second string) string {
	return c.Conf(t, map[string]string{
		"yarn.resourcemanager.ha.enabled": "true", "yarn.resourcemanager.ha.rm-ids": "rm1,rm2",
		"yarn.resourcemanager.address.rm1": first, "yarn.resourcemanager.address.rm2": second,
	})
}

// dyingAtSubmit is the address of a ResourceManager that takes one submission and is not heard of again.
func (c *cluster) dyingAtSubmit(t *testing.T) string {
	var down atomic.Bool
	return relay(t, c.ResourceManager, func(method string, _ []byte) relayAction {
		switch {
		case down.Load():
			return loseRequest
		case method == "submitApplication":
			down.Store(true)
			return loseReply
		}
		return deliver
	})
}

func (c *cluster) testLostManagers(t *testing.T) {
	closed := fmt.Sprint("127.0.0.1:", lab.FreePort(t))
	c.asUser(t, "first-manager-down", func(t *testing.T, vars env.Vars, user string) {
		vars["HADOOP_CONF_DIR"] = c.pair(t, closed, c.ResourceManager)
		lab.Expect(t, c.start(t, vars, parked(noWait)...).Wait(), 0, "Failing over to rm2", "(state: ACCEPTED)")
		c.expectStates(t, user, "ACCEPTED")
	})
	c.asUser(t, "failover-at-submit", func(t *testing.T, vars env.Vars, user string) {
		vars["HADOOP_CONF_DIR"] = c.pair(t, c.dyingAtSubmit(t), c.ResourceManager)
		lab.Expect(t, c.start(t, vars, parked(noWait)...).Wait(), 0, "Failing over to rm2", "(state: ACCEPTED)")
		c.expectStates(t, user, "ACCEPTED")
	})
	c.asUser(t, "no-manager", func(t *testing.T, vars env.Vars, user string) {
		result := c.start(t, vars, parked(impatient, "--conf=spark.hadoop.yarn.resourcemanager.address="+closed)...).Wait()
		lab.Expect(t, result, 1, "no ResourceManager answers", closed)
		c.expectStagingFolders(t, user, 0)
	})
	c.asUser(t, "manager-lost-while-waiting", func(t *testing.T, vars env.Vars, user string) {
		var down atomic.Bool
		client := c.start(t, vars, parked(impatient, c.through(t, func(string, []byte) relayAction {
			if down.Load() {
				return loseRequest
			}
			return deliver
		}))...)
		client.Await("(state: ACCEPTED)")
		down.Store(true)
		lab.Expect(t, client.Wait(), 1, "Failed to contact YARN for application")
		c.expectStagingFolders(t, user, 1)
	})
}

func (c *cluster) testLostMessages(t *testing.T) {
	for user, test := range map[string]struct {
		action relayAction
		sent   int32
	}{"lost-reply": {loseReply, 1}, "lost-request": {loseRequest, 2}} {
		c.asUser(t, user, func(t *testing.T, vars env.Vars, user string) {
			var sent atomic.Int32
			result := c.start(t, vars, parked(noWait, c.through(t, func(method string, _ []byte) relayAction {
				if method == "submitApplication" && sent.Add(1) == 1 {
					return test.action
				}
				return deliver
			}))...).Wait()
			lab.Expect(t, result, 0, "Submitted application")
			if sent.Load() != test.sent {
				t.Errorf("the submission was sent %d times, want %d", sent.Load(), test.sent)
			}
			c.expectStates(t, user, "ACCEPTED")
			c.expectStagingFolders(t, user, 1)
		})
	}
	c.asUser(t, "lost-rejection", func(t *testing.T, vars env.Vars, user string) {
		var lost atomic.Bool
		result := c.start(t, vars, parked("--driver-cores=1000", c.through(t, func(method string, _ []byte) relayAction {
			if method == "submitApplication" && !lost.Swap(true) {
				return loseReply
			}
			return deliver
		}))...).Wait()
		lab.Expect(t, result, 1, "Failed to submit", "Invalid resource request")
		c.expectStagingFolders(t, user, 0)
	})
	c.asUser(t, "outcome-unknown", func(t *testing.T, vars env.Vars, user string) {
		result := c.start(t, vars, parked(impatient, c.through(t, func(method string, _ []byte) relayAction {
			return map[string]relayAction{"submitApplication": loseReply, "getApplicationReport": loseRequest}[method]
		}))...).Wait()
		apps := c.applications(t, user)
		if len(apps) != 1 {
			t.Fatalf("applications: %v", apps)
		}
		lab.Expect(t, result, 1, "outcome unknown: "+apps[0].ID)
		c.expectStagingFolders(t, user, 1)
	})
}

// testRestart lets a second cluster stand for a ResourceManager that has
// restarted without recovery, just after it took a submission.
func (c *cluster) testRestart(t *testing.T, vars env.Vars, user string) {
	restarted := lab.StartHadoop(t, lab.HadoopOptions{NoNodeManager: true})
	var resent atomic.Int32
	vars["HADOOP_CONF_DIR"] = c.pair(t,
		c.dyingAtSubmit(t),
		relay(t, restarted.ResourceManager, func(method string, _ []byte) relayAction {
			if method == "submitApplication" {
				resent.Add(1)
			}
			return deliver
		}))
	lab.Expect(t, c.start(t, vars, parked(noWait)...).Wait(), 1, "outcome unknown", "has restarted")
	if resent.Load() > 0 {
		t.Error("the job was submitted a second time")
	}
	c.expectStates(t, user, "ACCEPTED")
}

func (c *cluster) testFailedSubmissions(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop")
	lab.Must(t, os.Mkdir(loop, 0o755))
	lab.Must(t, os.Symlink(".", loop+"/again"))
	// The uploads share the connection that breaks, so any of them may be the first to fail.
	brokenUpload := c.stagingThrough(t, func(method string, request []byte) relayAction {
		if method == "addBlock" && strings.HasSuffix(wire.Parse(request).Text(1), "/data.txt") {
			return loseRequest
		}
		return deliver
	})
	for user, test := range map[string]struct {
		option, message string
		states          []string
	}{
		"broken-upload":   {brokenUpload, "uploading ", nil},
		"refused-upload":  {"--conf=spark.yarn.submit.file.replication=1000", "exceeds maximum", nil},
		"endless-folder":  {"--conf=spark.yarn.dist.files=" + loop, "uploading file:" + loop, nil},
		"too-much-memory": {"--driver-memory=100g", "Required AM memory (102400+10240 MB) is above the max threshold", nil},
		"too-many-cores":  {"--driver-cores=1000", "Invalid resource request", nil},
		"bad-setting":     {"--conf=spark.yarn.priority=high", "spark.yarn.priority", nil},
		"unknown-queue":   {"--queue=nowhere", "unknown queue: nowhere", []string{"FAILED"}},
	} {
		c.asUser(t, user, func(t *testing.T, vars env.Vars, user string) {
			result := c.start(t, vars, parked("--files=data.txt", test.option)...).Wait()
			_, result.Stderr, _ = strings.Cut(result.Stderr, "Exception in thread ")
			lab.Expect(t, result, 1, test.message)
			c.expectStates(t, user, test.states...)
			c.expectStagingFolders(t, user, 0)
		})
	}
	c.asUser(t, "preserved", func(t *testing.T, vars env.Vars, user string) {
		lab.Expect(t, c.start(t, vars, parked("--queue=nowhere", "--conf=spark.yarn.preserve.staging.files=true")...).Wait(), 1)
		c.expectStagingFolders(t, user, 1)
	})
	c.asUser(t, "killed-from-outside", func(t *testing.T, vars env.Vars, user string) {
		client := c.start(t, vars, parked()...)
		client.Await("(state: ACCEPTED)")
		id := idPattern.FindString(client.Output())
		request, err := http.NewRequest(http.MethodPut, c.ResourceManagerWeb+"/ws/v1/cluster/apps/"+id+"/state?user.name="+user, strings.NewReader(`{"state":"KILLED"}`))
		lab.Must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		lab.Must(t, err)
		response.Body.Close()
		lab.Expect(t, client.Wait(), 1, "Application report for "+id+" (state: KILLED)", "Application "+id+" is killed")
		c.expectStagingFolders(t, user, 0)
	})
}

func (c *cluster) testSignals(t *testing.T) {
	for user, test := range map[string]struct {
		through func(*testing.T, func(string, []byte) relayAction) string
		// The signal comes while the first call of method is on its way.
		method string
		states []string
	}{
		"signal-in-upload":    {c.stagingThrough, "addBlock", nil},
		"signal-in-submit":    {c.through, "submitApplication", nil},
		"signal-after-submit": {c.through, "getApplicationReport", []string{"KILLED"}},
	} {
		c.asUser(t, user, func(t *testing.T, vars env.Vars, user string) {
			var held atomic.Bool
			client := c.start(t, vars, parked(test.through(t, func(method string, _ []byte) relayAction {
				if method == test.method && !held.Swap(true) {
					return swallow
				}
				return deliver
			}))...)
			lab.Eventually(t, test.method, held.Load)
			c.expectStagingFolders(t, user, 1)
			lab.Must(t, client.Cmd.Process.Signal(syscall.SIGTERM))
			lab.Expect(t, client.Wait(), 128+int(syscall.SIGTERM))
			c.expectStates(t, user, test.states...)
			c.expectStagingFolders(t, user, 0)
		})
	}
}
