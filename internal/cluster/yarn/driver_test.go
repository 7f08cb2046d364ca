package yarn

import (
	"context"
	"fmt"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/yarn/sparklauncher"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A real job cannot be made to end in each of these ways on demand.
func TestEndings(t *testing.T) {
	const failure = "finished with failed status"
	for i, test := range []struct {
		app      wire.Message
		exit     int
		message  string
		launcher sparklauncher.State
	}{
		{appReport(stateFinished, finalSucceeded, ""), 0, "", sparklauncher.Finished},
		{appReport(stateFinished, finalEnded, ""), 0, "", sparklauncher.Finished},
		{appReport(stateFinished, finalUndefined, ""), 1, "The final status of application " + fakeID + " is undefined", sparklauncher.Finished},
		{appReport(stateFinished, finalKilled, ""), 1, "Application " + fakeID + " is killed", sparklauncher.Killed},
		{appReport(stateKilled, finalKilled, ""), 1, "Application " + fakeID + " is killed", sparklauncher.Killed},
		{nil, 1, "Application " + fakeID + " is killed", ""},
		{appReport(stateFinished, finalFailed, "User application exited with status 7"), 7, failure, sparklauncher.Failed},
		{appReport(stateFailed, finalFailed, "AM Container for x exited with  exitCode: 13\n"), 13, failure, sparklauncher.Failed},
		{appReport(stateFailed, finalFailed, "exited with  exitCode: 13\nUser application exited with 3"), 3, failure, sparklauncher.Failed},
		{appReport(stateFailed, finalFailed, "AM Container for x exited with  exitCode: -104\n"), 1, failure, sparklauncher.Failed},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			rm := startRM(t)
			s := newSite(t, rm)
			d := s.submit()
			rm.setApp(test.app)
			var status cluster.Status
			for d.StockWaits(status) {
				var err error
				status, err = d.Next(t.Context())
				lab.Must(t, err)
			}
			expectError(t, d.Finish(t.Context(), status), test.message)
			state, _ := d.(*driver).report.launcherState()
			if status.Verdict() != test.exit || state != test.launcher || len(s.staged()) > 0 {
				t.Errorf("exit status %d, launcher's state %q, staged %q", status.Verdict(), state, s.staged())
			}
		})
	}
}

func TestUnknownStatesAreErrors(t *testing.T) {
	for _, fields := range [][2]int64{{0, 0}, {9, 0}, {-1, 0}, {5, 5}, {5, -1}} {
		if r, err := decodeReport(wire.Parse(appReport(fields[0], fields[1], ""))); err == nil {
			t.Errorf("%v reads as %+v", fields, r)
		}
	}
}

func TestStatusOfAnUnknownID(t *testing.T) {
	statuses, err := newSite(t, startRM(t)).client().Status(t.Context(), fakeID)
	expectError(t, err, "Application "+fakeID+" not found")
	if len(statuses) != 1 || statuses[0].Phase != cluster.Gone || statuses[0].ID != fakeID {
		t.Errorf("%+v", statuses)
	}
}

func TestASilentConnectionIsLeftBehind(t *testing.T) {
	rm := startRM(t)
	s := newSite(t, rm)
	d := s.submit()
	_, err := d.Next(t.Context())
	lab.Must(t, err)
	rm.setApp(appReport(stateRunning, finalUndefined, ""))
	stuck, ended := make(chan bool, 1), make(chan error)
	rm.setFault(func(_ string, connection int32) string {
		if connection > 1 {
			return ""
		}
		stuck <- true
		return staySilent
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, err := d.Next(ctx)
		ended <- err
	}()
	<-stuck

	logged := s.log.String()
	if status, err := d.Probe(t.Context()); err != nil || status.Phase != cluster.Running || s.log.String() != logged {
		t.Errorf("Probe: %+v, %v:\n%s", status, err, s.log.String())
	}
	lab.Must(t, d.Kill(t.Context()))
	cancel()
	expectError(t, <-ended, "canceled")
	if status, err := d.Next(t.Context()); err != nil || status.Phase != cluster.Killed {
		t.Errorf("Next: %+v, %v", status, err)
	}
}

func TestContainerNames(t *testing.T) {
	for number, want := range map[int64]string{1: "container_5_0001_02_000001", 17<<40 | 1234567: "container_e17_5_0001_02_1234567"} {
		if got := (appID{5, 1}).containerName(wire.Parse(containerID(2, number))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
