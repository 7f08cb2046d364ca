package standalone_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/firesteel-spark/firesteel"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"golang.org/x/sync/errgroup"
)

func (s site) request(t *testing.T, args []string) firesteel.Request {
	return firesteel.Request{Args: args, Env: s.native(t).Env, Dir: t.TempDir()}
}

// apiAtOnce takes 50 jobs through their lives at the same time.
func (s site) apiAtOnce(t *testing.T, g gateway) {
	r := s.request(t, s.submit(g, t.Name()))
	var group errgroup.Group
	for i := range 50 {
		group.Go(func() error { return submitAndKill(t.Context(), r, i%2 == 0) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	s.expectDrivers(t, t.Name(), slices.Repeat([]string{"KILLED"}, 50)...)
	if state, err := firesteel.Status(t.Context(), r, "x"); err != nil || state.Phase != firesteel.Unknown {
		t.Errorf("an unknown id: got %+v, %v", state, err)
	}
	if err := firesteel.Kill(t.Context(), r, "x"); err == nil {
		t.Error("killed an unknown id")
	}
}

func submitAndKill(ctx context.Context, r firesteel.Request, byHandle bool) error {
	job, err := firesteel.Submit(ctx, r)
	if err != nil {
		return err
	}
	defer job.Close()
	if state, err := firesteel.Status(ctx, r, job.ID()); err != nil || state.Phase != firesteel.Pending {
		return errors.Join(err, fmt.Errorf("Status gave %+v", state))
	}
	var group errgroup.Group
	for range 2 {
		group.Go(func() error {
			if state, err := job.Wait(ctx); err == nil || state.Phase != firesteel.Killed {
				return errors.Join(err, fmt.Errorf("Wait gave %+v", state))
			}
			return nil
		})
	}
	if byHandle {
		err = job.Kill(ctx)
	} else {
		err = firesteel.Kill(ctx, r, job.ID())
	}
	if err != nil {
		return err
	}
	return group.Wait()
}

func (s site) apiLeavesJobRunning(t *testing.T) {
	t.Parallel()
	job, err := firesteel.Submit(t.Context(), s.request(t, s.submit(s.gateways()[0], t.Name())))
	if err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := job.Wait(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context, Wait gave %v", err)
	}
	job.Close()
	if _, err := job.Wait(t.Context()); err == nil {
		t.Error("after Close, Wait reports success")
	}
	s.expectDrivers(t, t.Name(), "SUBMITTED")
}

func (s site) apiTimeout(t *testing.T) {
	t.Parallel()
	job, err := firesteel.Submit(t.Context(), s.request(t, s.submit(s.gateways()[0], t.Name(), "--start-timeout", "2s")))
	if err == nil { // On a slow machine the submission itself runs out of time.
		_, err = job.Wait(t.Context())
		s.expectDrivers(t, t.Name(), "KILLED")
	}
	if !errors.Is(err, firesteel.ErrStartTimeout) {
		t.Errorf("got %v", err)
	}
}

func (s site) example(t *testing.T) {
	t.Parallel()
	program := filepath.Join(lab.Build(t, "./examples/submit"), "submit")
	p := lab.Start(t, lab.Command(s.Vars(t), program, s.submit(s.gateways()[0], "Probe")...))
	p.Await("submitted driver-")
	id := driverID.FindString(p.Output())
	s.endProbe(t, id, 0)
	lab.Expect(t, p.Wait(), 0, id+" succeeded\n")
}
