// Package bench measures Firesteel beside stock Spark. Each benchmark runs
// once, takes its own samples and records rows; `make bench` prints the table.
package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A Sample is what one run of a command cost.
type Sample struct {
	Wall, CPU time.Duration
	// Peak is the largest resident set of any one process, in bytes.
	Peak int64
}

// Once measures one run, which must exit with status 0.
func Once(b *testing.B, cmd *exec.Cmd) (Sample, lab.Result) {
	b.Helper()
	measure := filepath.Join(lab.Build(b, "./bench/measure"), "measure")
	figures := filepath.Join(b.TempDir(), "figures")
	cmd.Args = append([]string{measure, figures, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = measure
	result := lab.Run(b, cmd)
	if result.Exit != 0 {
		b.Fatalf("%s: exit status %d\n%s%s", cmd, result.Exit, result.Stdout, result.Stderr)
	}
	var s Sample
	if _, err := fmt.Sscan(lab.ReadFile(b, figures), &s.Wall, &s.CPU, &s.Peak); err != nil {
		b.Fatal(err)
	}
	return s, result
}

// Repeat measures the given number of runs and returns their Median.
func Repeat(b *testing.B, runs int, command func() *exec.Cmd) Sample {
	b.Helper()
	samples := make([]Sample, runs)
	for i := range samples {
		samples[i], _ = Once(b, command())
	}
	return Median(samples)
}

// Median takes the median of each figure.
func Median(samples []Sample) Sample {
	middle := func(figure func(Sample) int64) int64 {
		values := make([]int64, len(samples))
		for i, s := range samples {
			values[i] = figure(s)
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return Sample{
		Wall: time.Duration(middle(func(s Sample) int64 { return int64(s.Wall) })),
		CPU:  time.Duration(middle(func(s Sample) int64 { return int64(s.CPU) })),
		Peak: middle(func(s Sample) int64 { return s.Peak }),
	}
}

// A Comparison is one piece of work done by stock and by Firesteel.
type Comparison struct {
	Work        string
	Stock, Ours Sample
	// The targets are factors by which Ours should beat Stock; 0 means none.
	WallTarget, CPUTarget, PeakTarget float64
}

// A Figure is a measurement that is not a side-by-side run.
type Figure struct {
	What, Value string
	// Target is empty if there is none.
	Target string
	Met    bool
}

var (
	comparisons []Comparison
	figures     []Figure
)

// Compare adds a row to the report.
func Compare(c Comparison) {
	comparisons = append(comparisons, c)
	slices.SortFunc(comparisons, func(a, b Comparison) int { return strings.Compare(a.Work, b.Work) })
}

// Note adds a figure to the report.
func Note(f Figure) { figures = append(figures, f) }
