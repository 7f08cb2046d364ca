package cluster

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A play is a driver that is pending until starts and runs until ends. It is
// looked at every second.
type play struct {
	starts, ends time.Duration
	ending       Phase
	stockWaits   bool
	// deaf makes it outlive a kill.
	deaf    bool
	killErr error
	log     []string

	began            time.Time
	looked, finished bool
	killed           atomic.Bool
}

func (p *play) ID() string { return "d-1" }

func (p *play) Next(ctx context.Context) (Status, error) {
	if p.looked {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return Status{}, ctx.Err()
		}
	}
	p.looked = true
	switch age := time.Since(p.began); {
	case age >= p.ends:
		return Status{State: "ENDED", Phase: p.ending}, nil
	case p.killed.Load() && !p.deaf:
		return Status{State: "KILLED", Phase: Killed}, nil
	case age >= p.starts:
		return Status{State: "RUNNING", Phase: Running}, nil
	default:
		return Status{State: "QUEUED", Phase: Pending, Reason: "no room"}, nil
	}
}

func (p *play) Kill(ctx context.Context) error {
	p.killed.Store(p.killErr == nil)
	return errors.Join(p.killErr, ctx.Err())
}

func (p *play) Logs(_ context.Context, w io.Writer, _ Status) error {
	if len(p.log) == 0 {
		return errors.New("gone")
	}
	_, err := io.WriteString(w, p.log[0])
	p.log = p.log[1:]
	return err
}

func (p *play) StockWaits(s Status) bool { return p.stockWaits && !s.Phase.Final() }

func (p *play) Finish(ctx context.Context, _ Status) error {
	p.finished = true
	return ctx.Err()
}

var errSignal = errors.New("signal")

func (p *play) follow(ctx context.Context, o Options, out io.Writer, terminal bool) Outcome {
	p.began = time.Now()
	return Follower{Options: o, Start: p.began, Log: sparklog.New(out, terminal), DriverLog: out}.Follow(ctx, p)
}

func TestFollow(t *testing.T) {
	const s, never = time.Second, time.Hour
	const half = s / 2
	refused := errors.New("refused")
	type end struct {
		phase            Phase
		stopped          error
		killed, finished bool
		after            time.Duration
	}
	for _, c := range []struct {
		name    string
		driver  *play
		options Options
		signal  time.Duration
		want    end
	}{
		{"stock leaves", &play{starts: s, ends: never}, Options{}, never, end{Pending, nil, false, true, 0}},
		{"stock stays", &play{ends: 3 * s, ending: Failed, stockWaits: true}, Options{}, never, end{Failed, nil, false, true, 3 * s}},
		{"wait", &play{ends: 3 * s, ending: Succeeded}, Options{Wait: true}, never, end{Succeeded, nil, false, true, 3 * s}},
		{"late start", &play{starts: never, ends: never}, Options{StartTimeout: s + half}, never, end{Killed, ErrStartTimeout, true, true, 2 * s}},
		{"timely start", &play{starts: s, ends: 9 * s, ending: Succeeded}, Options{StartTimeout: s + half}, never, end{Succeeded, nil, false, true, 9 * s}},
		{"late end", &play{ends: never}, Options{StartTimeout: half, Timeout: s + half}, never, end{Killed, ErrTimeout, true, true, 2 * s}},
		{"success between two looks", &play{ends: s + 1, ending: Succeeded}, Options{Timeout: s + half}, never, end{Succeeded, nil, false, true, 2 * s}},
		{"outlives the kill", &play{ends: never, deaf: true}, Options{Timeout: half}, never, end{Running, ErrTimeout, true, false, half + endPatience}},
		{"kill refused", &play{ends: never, killErr: refused}, Options{Timeout: half}, never, end{Running, ErrTimeout, false, false, half}},
		{"signal", &play{ends: never}, Options{Wait: true}, half, end{Running, errSignal, false, false, half}},
		{"signal kills", &play{ends: never, stockWaits: true}, Options{KillOnSignal: true}, half, end{Killed, errSignal, true, true, s}},
		{"signal during submit", &play{ends: never, deaf: true}, Options{KillOnSignal: true}, 0, end{Running, errSignal, true, false, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), c.signal, errSignal)
				defer cancel()
				var out strings.Builder
				o := c.driver.follow(ctx, c.options, &out, false)
				if got := (end{o.Last.Phase, o.Stopped, o.Killed, c.driver.finished, time.Since(c.driver.began)}); got != c.want {
					t.Errorf("got %+v, want %+v", got, c.want)
				}
				if !errors.Is(o.Err, c.driver.killErr) || c.driver.killed.Load() != c.want.killed && c.want.phase != Succeeded {
					t.Errorf("error %v, killed %v", o.Err, c.driver.killed.Load())
				}
				if !c.options.Waits() && out.Len() > 0 {
					t.Errorf("printed %q without a flag", out.String())
				}
			})
		})
	}
}

func TestPlainLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := &play{starts: 3 * time.Second, ends: 6 * time.Second, ending: Succeeded, log: []string{"one\ntw", "o\nthree"}}
		p.follow(t.Context(), Options{Logs: true}, &out, false)
		const want = `d-1 is QUEUED after 0s
warning: d-1 has not started: no room
d-1 is RUNNING after 3s
one
two
warning: cannot read the log of d-1: gone
d-1 is ENDED after 6s
three
`
		if out.String() != want {
			t.Errorf("got:\n%swant:\n%s", out.String(), want)
		}
	})
}

func TestLiveLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := &play{ends: 3 * time.Second, ending: Succeeded, log: []string{"", "one\n", "", ""}}
		p.follow(t.Context(), Options{Logs: true}, &out, true)
		const erase = "\r\x1b[K"
		for _, want := range []string{"d-1  RUNNING  0s", "d-1  RUNNING  2s", erase + "one\n"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%q lacks %q", out.String(), want)
			}
		}
		if !strings.HasSuffix(out.String(), erase) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("the live line is left behind: %q", out.String())
		}
	})
}

func TestVerdict(t *testing.T) {
	for status, want := range map[Status]int{
		{Phase: Succeeded}:             0,
		{Phase: Failed, ExitCode: 7}:   7,
		{Phase: Failed}:                1,
		{Phase: Failed, ExitCode: 256}: 1,
		{Phase: Killed, ExitCode: -1}:  1,
		{Phase: Gone}:                  1,
	} {
		if got := status.Verdict(); got != want {
			t.Errorf("%+v: got %d, want %d", status, got, want)
		}
	}
}

func (p *play) Probe(context.Context) (Status, error) { return Status{}, nil }
