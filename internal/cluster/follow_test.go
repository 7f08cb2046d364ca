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

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A fakeDriver is pending until starts and runs until ends. Next looks at it every second.
type fakeDriver struct {
	Driver       // A Follower calls no method but those below.
	starts, ends time.Duration
	ending       Phase
	stockWaits   bool
	// deaf makes it outlive a kill.
	deaf bool
	// Until away has passed, Probe and Kill fail.
	away time.Duration
	// From silentAt on, the first connection of Next gets no reply.
	silentAt time.Duration
	log      []string
	// stalls is the number of calls of Logs that hang.
	stalls int

	began                         time.Time
	looked, reconnected, finished bool
	killed                        atomic.Bool
}

var errAway = errors.New("connection refused")

func (d *fakeDriver) ID() string { return "d-1" }

func (d *fakeDriver) Next(ctx context.Context) (Status, error) {
	pause := time.Second
	if d.silentAt > 0 && time.Since(d.began) >= d.silentAt && !d.reconnected {
		pause = 24 * time.Hour
	}
	if d.looked {
		if err := clock.Sleep(ctx, pause); err != nil {
			d.reconnected = true
			return Status{}, err
		}
	}
	d.looked = true
	return d.now(), nil
}

func (d *fakeDriver) now() Status {
	switch age := time.Since(d.began); {
	case d.killed.Load() && !d.deaf:
		return Status{State: "KILLED", Phase: Killed}
	case age >= d.ends:
		return Status{State: "ENDED", Phase: d.ending}
	case age >= d.starts:
		return Status{State: "RUNNING", Phase: Running}
	default:
		return Status{State: "QUEUED", Phase: Pending, Reason: "no room"}
	}
}

func (d *fakeDriver) Probe(context.Context) (Status, error) {
	if time.Since(d.began) < d.away {
		return Status{}, errAway
	}
	return d.now(), nil
}

func (d *fakeDriver) Kill(ctx context.Context) error {
	_, err := d.Probe(ctx)
	d.killed.Store(err == nil)
	return err
}

func (d *fakeDriver) Logs(ctx context.Context, w io.Writer, _ Status) error {
	if d.stalls > 0 {
		d.stalls--
		<-ctx.Done()
		return ctx.Err()
	}
	// This keeps the order of its lines and those of the status loop fixed.
	time.Sleep(time.Millisecond)
	if len(d.log) == 0 {
		return errors.New("gone")
	}
	_, err := io.WriteString(w, d.log[0])
	d.log = d.log[1:]
	return err
}

func (d *fakeDriver) StockWaits(s Status) bool { return d.stockWaits && !s.Phase.Final() }

func (d *fakeDriver) Finish(ctx context.Context, _ Status) error {
	d.finished = true
	return ctx.Err()
}

var errSignal = errors.New("signal")

func (d *fakeDriver) follow(ctx context.Context, o Options, out io.Writer, terminal bool) Outcome {
	d.began = time.Now()
	out = sparklog.New(out, false) // For its lock.
	return Follower{Options: o, Start: d.began, Log: sparklog.New(out, terminal), DriverLog: out}.Follow(ctx, d)
}

func TestFollow(t *testing.T) {
	const s, never = time.Second, time.Hour
	const half = s / 2
	type end struct {
		phase            Phase
		stopped          error
		killed, finished bool
		after            time.Duration
	}
	for _, c := range []struct {
		name    string
		driver  *fakeDriver
		options Options
		signal  time.Duration
		want    end
	}{
		{"stock leaves", &fakeDriver{starts: s, ends: never}, Options{}, never, end{Pending, nil, false, true, 0}},
		{"stock stays", &fakeDriver{ends: 3 * s, ending: Failed, stockWaits: true}, Options{}, never, end{Failed, nil, false, true, 3 * s}},
		{"wait", &fakeDriver{ends: 3 * s, ending: Succeeded}, Options{Wait: true}, never, end{Succeeded, nil, false, true, 3 * s}},
		{"late start", &fakeDriver{starts: never, ends: never}, Options{StartTimeout: s + half}, never, end{Killed, ErrStartTimeout, true, true, 2 * s}},
		{"timely start", &fakeDriver{starts: s, ends: 9 * s, ending: Succeeded}, Options{StartTimeout: s + half}, never, end{Succeeded, nil, false, true, 9 * s}},
		{"late end", &fakeDriver{ends: never}, Options{StartTimeout: half, Timeout: s + half}, never, end{Killed, ErrTimeout, true, true, 2 * s}},
		{"success between two looks", &fakeDriver{ends: s + 1, ending: Succeeded}, Options{Timeout: s + half}, never, end{Succeeded, nil, false, true, 2*s + half}},
		{"failure between two looks", &fakeDriver{ends: s + 1, ending: Failed}, Options{Timeout: s + half}, never, end{Failed, nil, false, true, 2*s + half}},
		{"starts behind a silent connection", &fakeDriver{silentAt: s, starts: 5 * s, ends: 40 * s, ending: Succeeded}, Options{StartTimeout: 30 * s}, never, end{Succeeded, nil, false, true, 40 * s}},
		{"succeeds behind a silent connection", &fakeDriver{silentAt: s, ends: 5 * s, ending: Succeeded}, Options{Timeout: 30 * s}, never, end{Succeeded, nil, false, true, 31 * s}},
		{"killed behind a silent connection", &fakeDriver{silentAt: s, ends: never}, Options{Timeout: 30 * s}, never, end{Killed, ErrTimeout, true, true, 31*s + silenceLimit}},
		{"starts while the cluster is away", &fakeDriver{silentAt: s, away: 3 * s, starts: 2 * s, ends: 5 * s, ending: Succeeded}, Options{StartTimeout: s + half}, never, end{Succeeded, nil, false, true, 5 * s}},
		{"cluster away for 3 s", &fakeDriver{away: 3*s + half, ends: never}, Options{Timeout: half}, never, end{Killed, ErrTimeout, true, true, 4 * s}},
		{"one log request stalls", &fakeDriver{stalls: 1, log: []string{"a"}, ends: 3 * s, ending: Succeeded}, Options{Logs: true, Timeout: 12 * s}, never, end{Succeeded, nil, false, true, 3*s + followGrace + time.Millisecond}},
		{"all log requests stall", &fakeDriver{stalls: 9, ends: 3 * s, ending: Succeeded}, Options{Logs: true, Timeout: 12 * s}, never, end{Succeeded, nil, false, true, 12*s + lastLogGrace}},
		{"they stall with no timeout", &fakeDriver{stalls: 9, ends: 3 * s, ending: Succeeded}, Options{Logs: true}, never, end{Succeeded, nil, false, true, 3*s + followGrace + logSilenceLimit}},
		{"outlives the kill", &fakeDriver{ends: never, deaf: true}, Options{Timeout: half}, never, end{Running, ErrTimeout, true, false, half + endGrace}},
		{"cluster away for good", &fakeDriver{away: never, ends: never}, Options{Timeout: half}, never, end{Running, ErrTimeout, false, false, half + killAllowance}},
		{"signal", &fakeDriver{ends: never}, Options{Wait: true}, half, end{Running, errSignal, false, false, half}},
		{"signal kills", &fakeDriver{ends: never, stockWaits: true}, Options{KillOnSignal: true}, half, end{Killed, errSignal, true, true, s}},
		{"signal during submit", &fakeDriver{ends: never, deaf: true}, Options{KillOnSignal: true}, 0, end{Running, errSignal, true, false, 0}},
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
				if errors.Is(o.Err, errAway) != (c.driver.away == never) || c.driver.killed.Load() != c.want.killed {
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
		p := &fakeDriver{starts: 3 * time.Second, ends: 6 * time.Second, ending: Succeeded, log: []string{"one\ntw", "o\nthree"}}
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
		p := &fakeDriver{ends: 3 * time.Second, ending: Succeeded, log: []string{"", "one\n", "", ""}}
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
