package yarn

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// webDriver returns a driver whose ResourceManager and NodeManager have the given web pages.
func webDriver(t *testing.T, pages http.HandlerFunc) *driver {
	web := httptest.NewServer(pages)
	t.Cleanup(web.Close)
	return &driver{id: appID{5, 1}, waits: true, copied: map[string]int64{}, client: &client{
		Target:  cluster.Target{Log: sparklog.New(io.Discard, false)},
		user:    &hadoop.User{Short: "alice"},
		manager: &manager{servers: []server{{web: web.URL}}},
	}}
}

// A real job cannot be made to end in each of these ways on demand.
func TestEndings(t *testing.T) {
	for _, test := range []struct {
		report  report
		exit    int
		message string
	}{
		{report{state: finished, verdict: "SUCCEEDED"}, 0, ""},
		{report{state: finished, verdict: "ENDED"}, 0, ""},
		{report{state: finished, verdict: undefined}, 1, "The final status of application application_5_0001 is undefined"},
		{report{state: finished, verdict: killed}, 1, "Application application_5_0001 is killed"},
		{report{state: forgotten}, 1, "Application application_5_0001 is killed"},
		{report{state: finished, verdict: failed, diagnostics: "User application exited with status 7"}, 7, "finished with failed status"},
		{report{state: failed, verdict: failed, diagnostics: "AM Container for x exited with  exitCode: 13\n"}, 13, "finished with failed status"},
		{report{state: failed, verdict: failed, diagnostics: "exited with  exitCode: 13\nUser application exited with 3"}, 3, "finished with failed status"},
		{report{state: failed, verdict: failed, diagnostics: "AM Container for x exited with  exitCode: -104\n"}, 1, "finished with failed status"},
	} {
		d := webDriver(t, http.NotFound)
		d.report = test.report
		status := d.report.status(d.id)
		err := d.Finish(t.Context(), status)
		if status.Verdict() != test.exit || (err == nil) != (test.message == "") || !strings.Contains(fmt.Sprint(err), test.message) {
			t.Errorf("%+v: exit status %d, error %v", test.report, status.Verdict(), err)
		}
		if test.report.verdict == failed && !strings.Contains(fmt.Sprint(diag.Hints(err)), "yarn logs -applicationId") {
			t.Errorf("%+v: no advice on a log that is out of reach", test.report)
		}
	}
}

func TestUnknownStatesAreErrors(t *testing.T) {
	for _, fields := range [][2]int64{{0, 0}, {9, 0}, {-1, 0}, {5, 5}, {5, -1}} {
		if r, err := decodeReport(wire.Parse(wire.Message(nil).Int(8, fields[0]).Int(13, fields[1]))); err == nil {
			t.Errorf("%v reads as %+v", fields, r)
		}
	}
}

// The log grows between any two requests, and at times by more than one window.
func TestLogsCopiesEachByteOnce(t *testing.T) {
	var mu sync.Mutex
	var log, served string
	growth := []int{10, 3 * logWindow, 5, 0, logWindow, logWindow + 1, 7, 0}
	d := webDriver(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case strings.HasSuffix(r.URL.Path, "/appattempts"):
			fmt.Fprintf(w, `{"appAttempts":{"appAttempt":[{"logsLink":"http:\/\/%s\/node\/containerlogs\/c1\/alice"},{"logsLink":""}]}}`, r.Host)
		case strings.HasSuffix(r.URL.Path, "/stderr"):
			for goal := len(log) + growth[0]; len(log) < goal; {
				log += strconv.Itoa(len(log)) + "\n"
			}
			growth, served = append(growth[1:], 0), log
			size, _ := strconv.Atoi(r.FormValue("size"))
			fmt.Fprintf(w, "LogType:stderr\nLogLength:%d\nLogContents:\n%sEnd of LogType:stderr\n", len(log), log[max(len(log)+size, 0):])
		default:
			fmt.Fprint(w, "LogLength:0\nLogContents:\nEnd of LogType:stdout\n")
		}
	})
	var copied strings.Builder
	for range 8 {
		if err := d.Logs(t.Context(), &copied, cluster.Status{Phase: cluster.Running}); err != nil {
			t.Fatal(err)
		}
	}
	if copied.String() != served {
		t.Errorf("copied %d bytes of %d, or other ones", copied.Len(), len(served))
	}
}
