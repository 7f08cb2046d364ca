package firesteel_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel"
)

// The tests against real clusters are in conformance/standalone. These need no
// Spark, and have a REST gateway that hangs up on every request.
func request(t *testing.T, args ...string) firesteel.Request {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	return firesteel.Request{Dir: t.TempDir(), Args: append(append([]string{
		"--master", "spark://" + server.Listener.Addr().String(), "--deploy-mode", "cluster", "--class", "Main",
		"--conf", "spark.firesteel.sparkVersion=4.1.2", "--conf", "spark.master.rest.enabled=true",
	}, args...), "app.jar")}
}

func TestNeedsJVM(t *testing.T) {
	for reason, args := range map[string][]string{
		"client mode":        {"--deploy-mode", "client"},
		"spark.authenticate": {"--conf", "spark.authenticate=true"},
		"installed":          {"--conf", "spark.master.rest.enabled=false"},
		"--route":            {"--route", "jvm"},
	} {
		_, err := firesteel.Submit(t.Context(), request(t, args...))
		if needs, ok := errors.AsType[*firesteel.NeedsJVMError](err); !ok || !strings.Contains(needs.Reason, reason) {
			t.Errorf("%v: got %v", args, err)
		}
	}
}

func TestBadRequests(t *testing.T) {
	relative := request(t)
	relative.Dir = "."
	for want, r := range map[string]firesteel.Request{
		"Request.Dir":         relative,
		"another action":      request(t, "--kill", "x"),
		"--dry-run":           request(t, "--dry-run"),
		"--kill-on-signal":    request(t, "--kill-on-signal"),
		"Unrecognized option": request(t, "--nope"),
	} {
		if _, err := firesteel.Submit(t.Context(), r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOutcomeUnknown(t *testing.T) {
	if _, err := firesteel.Submit(t.Context(), request(t)); !errors.Is(err, firesteel.ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestCancelledBeforeSubmit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := firesteel.Submit(ctx, request(t)); !errors.Is(err, context.Canceled) || errors.Is(err, firesteel.ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
}
