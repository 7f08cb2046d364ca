package bench

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spare"
)

// BenchmarkLongJob runs a job of minutes under stock, from an archive and in a spare. Over such a
// time a machine's speed drifts by more than the three differ, so they take turns, one query each.
func BenchmarkLongJob(b *testing.B) {
	const rounds = 2
	home, ours := lab.Spark(b, lab.Newest()), lab.Bin(b)+"/spark-submit"
	l, ways := newLoop(b, home), [][]string{{home + "/bin/spark-submit"}, {ours}, {ours, "--spare"}}
	lab.Expect(b, lab.Run(b, l.command(ours, "--warm")), 0)
	_, small := smallJobs(b, home)
	means := make([]time.Duration, len(ways))
	for range rounds {
		l.query(slices.Concat(ways[2], small)...)
		l.await()
		var jobs []*longJob
		for _, words := range ways {
			jobs = append(jobs, startLongJob(l, words))
		}
		// The next spare would take its job's pauses for its own chance, and slow the other two.
		spare.StopAll(l.sparesDir())
		for order := slices.Clone(jobs); !jobs[0].ended; slices.Reverse(order) {
			for _, job := range order {
				job.takeTurn(b)
			}
		}
		for i, job := range jobs {
			b.Log(ways[i], job.spent)
			means[i] += job.spent / rounds
		}
	}
	Note(Figure{
		What:  "A long SQL job: stock; from an archive; in a spare",
		Value: fmt.Sprintf("%.1f s; %.1f s; %.1f s", means[0].Seconds(), means[1].Seconds(), means[2].Seconds()), Target: "no slower", Met: max(means[1], means[2]) <= means[0],
	})
}

// A longJob is testdata/long.py, which after each query sends a byte and waits for one.
type longJob struct {
	process *lab.Process
	turns   net.Conn
	// spent is the time of its turns, its start and its exit included.
	spent time.Duration
	ended bool
}

const turnTimeout = 2 * time.Minute

// startLongJob returns after the job's first query.
func startLongJob(l loop, words []string) *longJob {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	lab.Must(l.b, err)
	defer listener.Close()
	port := fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	start := time.Now()
	j := &longJob{process: lab.Start(l.b, l.command(slices.Concat(words, []string{"--master", "local[2]", lab.Root() + "/bench/testdata/long.py", port})...))}
	lab.Must(l.b, listener.SetDeadline(start.Add(turnTimeout)))
	j.turns, err = listener.Accept()
	lab.Must(l.b, err)
	l.b.Cleanup(func() { j.turns.Close() })
	j.awaitPause(l.b, start)
	return j
}

func (j *longJob) takeTurn(b *testing.B) {
	start := time.Now()
	_, err := j.turns.Write([]byte{0})
	lab.Must(b, err)
	j.awaitPause(b, start)
}

// awaitPause waits for the end of a turn, or of the job.
func (j *longJob) awaitPause(b *testing.B, start time.Time) {
	lab.Must(b, j.turns.SetDeadline(start.Add(turnTimeout)))
	_, err := j.turns.Read(make([]byte, 1))
	if j.ended = errors.Is(err, io.EOF); j.ended {
		lab.Expect(b, j.process.Wait(), 0, "166833")
	} else {
		lab.Must(b, err)
	}
	j.spent += time.Since(start)
}
