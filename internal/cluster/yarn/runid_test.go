package yarn

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// Each case starts from a claim as docs/yarn.md describes it, for the run id "nightly".
func TestStoredClaims(t *testing.T) {
	const hash, digest, newID = "2a3b62b53ddb9f167b63d22202a36081", "0123456789abcdef0123456789abcdef", "application_5_0002"
	for name, test := range map[string]struct {
		app         wire.Message
		submitted   bool
		digest, id  string
		submissions int
	}{
		"running":               {appReport(stateRunning, finalUndefined, ""), true, digest, fakeID, 0},
		"running and unmarked":  {appReport(stateRunning, finalUndefined, ""), false, digest, fakeID, 0},
		"succeeded":             {appReport(stateFinished, finalSucceeded, ""), true, digest, fakeID, 0},
		"failed":                {appReport(stateFinished, finalFailed, ""), true, digest, newID, 1},
		"half made":             {nil, false, digest, fakeID, 1},
		"forgotten":             {nil, true, digest, newID, 1},
		"forgotten other job":   {nil, true, "other", newID, 1},
		"other job":             {appReport(stateRunning, finalUndefined, ""), true, "other", "", 0},
		"other job that failed": {appReport(stateFailed, finalFailed, ""), true, "other", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			rm := startRM(t)
			rm.skipped, rm.app = 1, test.app
			rm.fault = func(method string, _ int32) string {
				if method == "submitApplication" {
					rm.app = nil // The fake has room for one application.
				}
				return ""
			}
			s := newSite(t, rm)
			s.host.Vars["HADOOP_USER_NAME"], s.job.RunID, s.job.Digest = "alice", "nightly", digest
			claims := filepath.Join(s.host.Dir, "staging/alice/.firesteel-runs", hash)
			lab.Must(t, os.MkdirAll(claims+"/9/application_5_0000."+test.digest, 0o700))
			lab.Must(t, os.MkdirAll(claims+"/10/"+fakeID+"."+test.digest, 0o700))
			if test.submitted {
				lab.Must(t, os.Mkdir(claims+"/10/submitted", 0o700))
			}
			d, err := s.prepared().Submit(t.Context())
			if len(rm.submitted()) != test.submissions || errors.Is(err, cluster.ErrAlreadyExists) != (test.id == "") {
				t.Fatalf("%d submissions, error %v", len(rm.submitted()), err)
			}
			if test.id == "" {
				return
			}
			lab.Must(t, err)
			latest := claims + map[string]string{fakeID: "/10/", newID: "/11/"}[test.id]
			for _, entry := range []string{d.ID() + "." + digest, "submitted"} {
				if _, err := os.Stat(latest + entry); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
