package kubernetes

import (
	"bytes"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// TestClient is what stock cannot be the measure of. The parts share one API server.
func TestClient(t *testing.T) {
	s := newSite(t)
	t.Run("credentials", s.credentials)
	t.Run("submission-ids", s.submissionIDs)
	t.Run("without-spark", s.withoutSpark)
	t.Run("dry-run", s.dryRun)
	t.Run("manifests-apply", s.manifestsApply)
	t.Run("doctor", s.doctor)
	t.Run("needs-jvm", s.needsJVM)
	t.Run("uploads-to-s3", s.uploadsToS3)
	t.Run("uploads-to-gcs", s.uploadsToGCS)
	t.Run("uploads-to-azure", s.uploadsToAzure)
	t.Run("uploads-to-hdfs", s.uploadsToHDFS)
	t.Run("unknown-template-fields", s.unknownTemplateFields)

	t.Run("fault-at-each-call", s.faultAtEachCall)
	t.Run("random-signals", s.randomSignals)
	t.Run("started-driver-stays", s.startedDriverStays)
	t.Run("owner-refused", s.ownerRefused)
	t.Run("name-taken", s.nameTaken)
	t.Run("spares-claim", s.sparesClaim)
	t.Run("signal-at-each-call", s.signalAtEachCall)
	t.Run("outcome-unknown", s.outcomeUnknown)
	t.Run("spares-others", s.sparesOthers)
	t.Run("quota-conflict", s.quotaConflict)
	t.Run("silent-server", s.silentServer)
	t.Run("garbage-collection", s.garbageCollection)

	t.Run("exit-status", s.exitStatus)
	t.Run("causes", s.causes)
	t.Run("explains-failure", s.explainsFailure)
	t.Run("explains-no-success", s.explainsNoSuccess)
	t.Run("explains-from-events", s.explainsFromEvents)
	t.Run("explains-pending-driver", s.explainsPendingDriver)
	t.Run("explains-executors", s.explainsExecutors)
	t.Run("server-dry-run", s.serverDryRun)
	t.Run("deleted-while-waiting", s.deletedWhileWaiting)
	t.Run("waiting-flags", s.waitingFlags)
	t.Run("logs", s.logs)
	t.Run("log-resumes", s.logResumes)
	t.Run("token-rewritten", s.tokenRewritten)
	t.Run("token-expires", s.tokenExpires)
	t.Run("silent-connection", s.silentConnection)
	t.Run("watch-faults", s.watchFaults)
	t.Run("replaced-unseen", s.replacedUnseen)
	t.Run("no-right-to-wait", s.noRightToWait)
	t.Run("server-restart", s.serverRestart)

	t.Run("run-id", s.runID)
	t.Run("run-id-races", s.runIDRaces)
	t.Run("run-id-slow-maker", s.runIDSlowMaker)
	t.Run("run-id-after-sigkill", s.runIDAfterSIGKILL)
	t.Run("run-id-seen-job-stays", s.runIDSeenJobStays)
	t.Run("run-id-late-pod", s.runIDLatePod)
	t.Run("run-id-keeps-log", s.runIDKeepsLog)
	t.Run("run-id-old-claim", s.runIDOldClaim)
	t.Run("run-id-on-jvm-route", s.runIDOnJVMRoute)
	t.Run("signal-on-jvm-route", s.signalOnJVMRoute)
	t.Run("interrupted", s.interrupted)
	t.Run("chaos", s.chaos)
	t.Run("kill-glob", s.killGlob)
	t.Run("list", s.list)
	t.Run("tail", s.tail)
	t.Run("go-api", s.goAPI)
	t.Run("wait-on-jvm-route", s.waitOnJVMRoute)

	t.Run("driver-runs", s.driverRuns)
	t.Run("requirements", s.requirements)
}

func (s *site) withoutSpark(t *testing.T) {
	for _, version := range lab.Profiles() {
		with, without := s.newJob(t, version).withEveryKind(), s.newJob(t, version).withEveryKind()
		delete(without.vars, "SPARK_HOME")
		without.vars["PATH"] = t.TempDir()
		expect(t, with.submit(), 0)
		expect(t, without.set("spark.firesteel.sparkVersion="+version).submit(), 0)
		same(t, with.snapshot(), without.snapshot())
	}
}

// unknownTemplateFields looks at the request, since this server drops what it does not know.
func (s *site) unknownTemplateFields(t *testing.T) {
	template := lab.WriteFile(t, filepath.Join(t.TempDir(), "pod.yaml"), "spec:\n  future: {size: 9007199254740993}\n  containers: [{novel: [true]}]\n")
	j := s.newJob(t, lab.Newest()).set("~driver.podTemplateFile=" + template)
	var sent atomic.Value
	j.through(failing("POST pods", 1, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body)
		sent.Store(string(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		server.ServeHTTP(w, r)
	}))
	expect(t, j.submit(), 0, `warning: the API server says: unknown field "spec.future"`)
	for _, field := range []string{`"future":{"size":9007199254740993}`, `"novel":[true]`} {
		if !strings.Contains(sent.Load().(string), field) {
			t.Errorf("no %s in %s", field, sent.Load())
		}
	}
}
