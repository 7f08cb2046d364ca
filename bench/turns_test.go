package bench

import (
	"os/exec"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// takeTurns returns the medians of two commands. Each goes first every other time, so that a slow
// spell of the machine or a server that is still warming up hits both alike. after is given the
// result of each run, outside its time, and may be nil.
func takeTurns(b *testing.B, pairs int, after func(lab.Result), first, second func() *exec.Cmd) (Sample, Sample) {
	const warmUp = 40
	commands, samples := []func() *exec.Cmd{first, second}, make([][]Sample, 2)
	for i := range 2 * (warmUp + pairs) {
		side := (i + i/2) % 2
		sample, result := Once(b, commands[side]())
		if after != nil {
			after(result)
		}
		if i >= 2*warmUp {
			samples[side] = append(samples[side], sample)
		}
	}
	return Median(samples[0]), Median(samples[1])
}
