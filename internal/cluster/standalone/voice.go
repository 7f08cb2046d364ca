package standalone

import (
	"errors"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// A voice reports on a driver as the stock client that submitted it would.
type voice interface {
	// first is given the first status, and last the one that ends the wait.
	first(id string, status reply)
	last(id string, status reply) error
	// lost reports that no master leads.
	lost(err error) error
}

type restVoice struct {
	*client
	created reply
}

func (v restVoice) first(id string, status reply) {
	v.Log.Info(restLog, "Submitting a request for the status of submission %s in %s.", id, v.Master)
	if status.Success {
		v.Log.Info(restLog, "State of driver %s is now %s.", id, status.DriverState)
	} else {
		v.Log.Error(restLog, "Error: Master did not recognize driver %s.", id)
	}
	if status.WorkerID != "" {
		v.Log.Info(restLog, "Driver is running on worker %s at %s.", status.WorkerID, status.WorkerHostPort)
	}
	if status.Message != "" {
		v.Log.Error(restLog, "%s", status.Message)
	}
	v.Log.Info(restLog, "Server responded with %s:\n%s", createResponse, v.created)
}

func (restVoice) last(string, reply) error { return nil }

func (restVoice) lost(err error) error { return err }

type rpcVoice struct{ *client }

func (v rpcVoice) first(id string, status reply) {
	if status.Success {
		v.Log.Info(rpcLog, "State of %s is %s", id, status.DriverState)
	}
	if status.DriverState == "RUNNING" && status.WorkerID != "" {
		v.Log.Info(rpcLog, "Driver running on %s (%s)", status.WorkerHostPort, status.WorkerID)
	}
}

func (v rpcVoice) last(id string, status reply) error {
	exception, gap := "Exception from cluster was: ", " "
	if release.RewordedStandaloneLog.In(v.Host.Version) {
		exception, gap = "Exception from cluster\n", "  "
	}
	switch s := status.status(id); {
	case s.Phase == cluster.Gone:
		return v.fail(nil, "ERROR: Cluster master did not recognize "+id)
	case status.Message != "":
		return v.fail(nil, exception+status.exception())
	case s.State == "RELAUNCHING":
		return v.fail(nil, "Cannot follow "+id+": "+s.Reason)
	case s.Phase.Final():
		v.Log.Info(rpcLog, "State of driver %s is %s, exiting spark-submit JVM.", id, s.State)
	default:
		v.Log.Info(rpcLog, "spark-submit not configured to wait for completion,%sexiting spark-submit JVM.", gap)
	}
	return nil
}

func (v rpcVoice) lost(err error) error { return v.fail(err, "No master is available, exiting.") }

func (v rpcVoice) fail(cause error, line string) error {
	v.Log.Error(rpcLog, "%s", line)
	return &cluster.Logged{Err: errors.Join(errors.New(line), cause), Exit: exitRPC}
}

// attachedVoice ends with what --status prints.
type attachedVoice struct{ *client }

func (attachedVoice) first(string, reply) {}

func (v attachedVoice) last(_ string, status reply) error {
	v.print(status)
	return nil
}

func (attachedVoice) lost(err error) error { return err }

// print shows even the reply for an unknown id, or Airflow would poll for ever.
func (v attachedVoice) print(status reply) {
	if !status.Success {
		v.Log.Error(restLog, "Error: Server responded with message of unexpected type %s.", statusResponse)
	}
	v.Log.Info(restLog, "Server responded with %s:\n%s", statusResponse, status)
	if !status.Success {
		v.Log.Printf("hint: the master does not know that id; it forgets drivers that ended before it last started")
	}
}
