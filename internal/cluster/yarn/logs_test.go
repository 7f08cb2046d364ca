package yarn

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

const attemptRunning = 8

func containerID(attempt, number int64) wire.Message {
	return wire.Message(nil).Bytes(containerIDAttempt, wire.Message(nil).Int(attemptIDNumber, attempt)).Int(containerIDNumber, number)
}

// setAttempts takes the state of each attempt.
func (rm *fakeRM) setAttempts(states ...int64) {
	rm.locked(func() {
		rm.attempts = nil
		for i, state := range states {
			rm.attempts = append(rm.attempts, wire.Message(nil).Bytes(attemptReportID, wire.Message(nil).Int(attemptIDNumber, int64(i+1))).
				Int(attemptReportState, state).Bytes(attemptReportContainer, containerID(int64(i+1), 1)))
		}
	})
}

// startNode serves the web pages of the ResourceManager and of a NodeManager. It
// calls log under the fake's lock. An empty log gets Hadoop 2's reply, with no heading.
func (rm *fakeRM) startNode(t *testing.T, log func(attempt, file string) (string, bool)) (setting string) {
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/appattempts") {
			const link = `{"logsLink":"http:\/\/%s\/node\/containerlogs\/container_5_0001_0%d_000001\/alice"}`
			fmt.Fprintf(w, `{"appAttempts":{"appAttempt":[`+link+","+link+"]}}", r.Host, 1, r.Host, 2)
			return
		}
		var text string
		var ok bool
		rm.locked(func() { text, ok = log(strings.Split(r.URL.Path, "_")[3], path.Base(r.URL.Path)) })
		if size, _ := strconv.Atoi(r.FormValue("size")); !ok {
			http.NotFound(w, r)
			return
		} else if text != "" {
			fmt.Fprintf(w, "LogType:stderr\nLogLength:%d\nLogContents:\n%s", len(text), text[max(len(text)+size, 0):])
		}
		fmt.Fprint(w, "End of LogType:stderr\n*****\n")
	}))
	t.Cleanup(node.Close)
	rm.locked(func() { rm.logPage = node.URL + "/node/containerlogs/container/alice" })
	return "yarn.resourcemanager.webapp.address=" + node.Listener.Addr().String()
}

var (
	whileRunning = cluster.Status{Phase: cluster.Running}
	afterTheEnd  = cluster.Status{Phase: cluster.Failed}
)

// The log grows between any two requests, and at times by more than one window.
// The ResourceManager's web service is closed, as its ACLs may have it.
func TestLogsCopiesEachByteOnce(t *testing.T) {
	var log string
	growth := []int{10, 3 * firstWindow, 5, 0, firstWindow, firstWindow + 1, 7, 0}
	rm := startRM(t)
	rm.startNode(t, func(_, file string) (string, bool) {
		if file == "stdout" {
			return "", true
		}
		for goal := len(log) + growth[0]; len(log) < goal; {
			log += strconv.Itoa(len(log)) + "\n"
		}
		growth = append(growth[1:], 0)
		return log, true
	})
	rm.setAttempts(attemptRunning)
	d := newSite(t, rm).submit()
	var copied strings.Builder
	for range 8 {
		lab.Must(t, d.Logs(t.Context(), &copied, whileRunning))
	}
	rm.locked(func() {
		if copied.String() != log {
			t.Errorf("copied %d bytes of %d, or other ones", copied.Len(), len(log))
		}
	})
}

func TestLogsOfEachAttempt(t *testing.T) {
	rm, logs := startRM(t), map[string]string{"01 stderr": "start 1\n"}
	d := newSite(t, rm, rm.startNode(t, func(attempt, file string) (string, bool) {
		return logs[attempt+" "+file], logs[attempt+" stderr"] != ""
	})).submit()
	var copied strings.Builder
	rm.setAttempts(attemptRunning)
	lab.Must(t, d.Logs(t.Context(), &copied, whileRunning))

	// The second attempt's container has no files yet, and then ends unseen.
	rm.locked(func() { logs["01 stderr"] += "trace 1\n" })
	rm.setAttempts(attemptFailed, attemptRunning)
	lab.Must(t, d.Logs(t.Context(), &copied, whileRunning))
	rm.locked(func() { logs["02 stderr"], logs["02 stdout"] = "start 2\n", "result 2\n" })
	rm.setAttempts(attemptFailed, attemptFinished)
	lab.Must(t, d.Logs(t.Context(), &copied, afterTheEnd))
	if want := "start 1\ntrace 1\nstart 2\nresult 2\n"; copied.String() != want {
		t.Errorf("copied %q, want %q", copied.String(), want)
	}
}

// aggregatedSite has the logs of aggregated/testdata, of which the NodeManager serves the start until it is told to stop.
func aggregatedSite(t *testing.T, format string) (_ *site, _ *fakeRM, stopServing func()) {
	rm, serving, root := startRM(t), true, t.TempDir()
	node := rm.startNode(t, func(_, file string) (string, bool) { return map[string]string{"stderr": "attempt 1 "}[file], serving })
	content, err := os.ReadFile("aggregated/testdata/" + format + "-gz")
	lab.Must(t, err)
	lab.WriteFile(t, root+"/alice/bucket-logs-"+strings.ToLower(format)+"/0001/"+fakeID+"/127.0.0.1_8041", string(content))
	s := newSite(t, rm, node, "yarn.log-aggregation-enable=true", "yarn.log-aggregation.file-formats="+format,
		"yarn.log-aggregation."+format+".remote-app-log-dir="+root)
	return s, rm, func() { rm.locked(func() { serving = false }) }
}

func TestLogsEndInTheAggregatedFile(t *testing.T) {
	for _, format := range []string{"TFile", "IFile"} {
		s, rm, stopServing := aggregatedSite(t, format)
		d := s.submit()
		var copied strings.Builder
		rm.setAttempts(attemptRunning)
		lab.Must(t, d.Logs(t.Context(), &copied, whileRunning))
		stopServing()
		rm.setApp(appReport(stateFailed, finalFailed, ""))
		rm.setAttempts(attemptFailed, attemptFailed)
		lab.Must(t, d.Logs(t.Context(), &copied, afterTheEnd))
		if want := "attempt 1 failed\nattempt 2 failed\nTraceback\n"; copied.String() != want {
			t.Errorf("%s: copied %q, want %q", format, copied.String(), want)
		}
	}
}

func TestFailureShowsTheEndOfTheLog(t *testing.T) {
	s, rm, stopServing := aggregatedSite(t, "TFile")
	finish := func() error {
		d, err := s.client().Attach(t.Context(), fakeID)
		lab.Must(t, err)
		return d.Finish(t.Context(), afterTheEnd)
	}
	stopServing()
	rm.setApp(appReport(stateFailed, finalFailed, ""))
	rm.setAttempts(attemptFailed, attemptFailed)
	err := finish()
	if want := "stderr:\n  | attempt 2 failed\nThe end of the driver's stdout:\n  | Traceback\n"; !strings.HasSuffix(s.log.String(), want) || len(diag.Hints(err)) > 0 {
		t.Errorf("%v %q:\n%s", err, diag.Hints(err), s.log.String())
	}
	s.conf["spark.hadoop.yarn.log-aggregation-enable"] = "false"
	if hints := diag.Hints(finish()); !strings.Contains(fmt.Sprint(hints), "yarn logs -applicationId") {
		t.Errorf("no advice on a log that is out of reach: %q", hints)
	}
}

func FuzzCopyWindow(f *testing.F) {
	f.Add("LogLength:5\nLogContents:\nhello", 2, 4)
	f.Add("LogLength:-5\nLogContents:\n", 0, 1)
	f.Add("End of LogType:stdout\n", 0, 16)
	f.Add("", 0, 16)
	f.Fuzz(func(t *testing.T, reply string, offset, window int) {
		var copied bytes.Buffer
		next, length, err := copyWindow(&copied, strings.NewReader(reply), int64(uint16(offset)), int64(uint16(window)))
		if !strings.Contains(reply, copied.String()) || err == nil && next != length {
			t.Errorf("copied %q, and is at %d of %d", copied.String(), next, length)
		}
	})
}

func TestTail(t *testing.T) {
	long := strings.Repeat("x", 3*firstWindow)
	rm, logs := startRM(t), map[string]string{"stderr": "first\n" + long + "\nthird\n", "stdout": "unfinished"}
	d := newSite(t, rm, rm.startNode(t, func(_, file string) (string, bool) { return logs[file], true })).submit()
	rm.setAttempts(attemptRunning)
	for lines, want := range map[int]string{1: "third\n", 2: long + "\nthird\n", 9: logs["stderr"]} {
		var got strings.Builder
		lab.Must(t, d.Tail(t.Context(), &got, lines))
		if want += "unfinished\n"; got.String() != want {
			t.Errorf("%d lines: got %d bytes, want %d", lines, got.Len(), len(want))
		}
	}
}
