package yarn

import (
	"testing"

	"github.com/firesteel-spark/firesteel"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (c *cluster) testGoAPI(t *testing.T, vars env.Vars, user string) {
	request := firesteel.Request{Args: append([]string{"--master", "yarn"}, parked("--name=from Go")...), Env: vars.List(), Dir: c.dir}
	submission, err := firesteel.Submit(t.Context(), request)
	lab.Must(t, err)
	defer submission.Close()
	for id, want := range map[string]firesteel.Phase{submission.ID(): firesteel.Pending, "application_1_0001": firesteel.Unknown} {
		if state, err := firesteel.Status(t.Context(), request, id); err != nil || state.Phase != want {
			t.Errorf("%s: %+v, %v, want %s", id, state, err, want)
		}
	}
	lab.Must(t, submission.Kill(t.Context()))
	if state, _ := submission.Wait(t.Context()); state.Phase != firesteel.Killed {
		t.Errorf("after a kill: %+v", state)
	}
	c.expectStates(t, user, "KILLED")
	c.expectStagingFolders(t, user, 0)
}
