package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/cli/lint"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkExplainLog reads a long log beside grep, which only has to count one word in it.
func BenchmarkExplainLog(b *testing.B) {
	const runs, gigabyte, mostMemory, mostOverGrep = 5, 1 << 30, 50e6, 5
	vars, program := lab.Vars(b, ""), filepath.Join(lab.Bin(b), "spark-submit")
	explain := func(log string) Sample {
		_, result := Once(b, lab.Command(vars, program, "--explain-log", log))
		lab.Expect(b, result, 0, "cause: Python cannot find the module geo")
		return Repeat(b, runs, func() *exec.Cmd { return lab.Command(vars, program, "--explain-log", log) })
	}
	log := longLog(b, gigabyte)
	whole, tenth := explain(log), explain(longLog(b, gigabyte/10))
	grep := Repeat(b, runs, func() *exec.Cmd { return lab.Command(vars, "grep", "-c", "Exception", log) })

	overGrep, growth := whole.Wall.Seconds()/grep.Wall.Seconds(), whole.Wall.Seconds()/tenth.Wall.Seconds()
	Note(Figure{
		What: "`--explain-log` on 1 GB, against `grep -c Exception`", Value: fmt.Sprintf("%.2f s, %.1f times", whole.Wall.Seconds(), overGrep),
		Target: "within 5 times", Met: overGrep <= mostOverGrep,
	})
	Note(Figure{What: "Its memory", Value: fmt.Sprintf("%.0f MB", float64(whole.Peak)/1e6), Target: "under 50 MB", Met: whole.Peak < mostMemory})
	Note(Figure{What: "Its time against that for a tenth of the log", Value: fmt.Sprintf("%.1f times", growth), Target: "at most 10 times", Met: growth <= 10})
}

// BenchmarkExplainSuccess takes turns between submissions at a site that asks for each failure's cause,
// by rules of its own, and at one that does not. The hints cannot be turned off, and are timed by themselves.
func BenchmarkExplainSuccess(b *testing.B) {
	k, vars := lab.StartKubernetes(b), withoutJava(lab.Vars(b, lab.Spark(b, lab.Newest())))
	k.Configure(b, vars)
	program, job := freshCopy(b, lab.Bin(b)+"/spark-submit"), kubernetesJob(b, k, "explain")
	submitWith := func(settings string) func() *exec.Cmd {
		file := lab.WriteFile(b, filepath.Join(b.TempDir(), "site.conf"), settings)
		return func() *exec.Cmd {
			return lab.Command(vars, program, append([]string{"--properties-file", file}, job...)...)
		}
	}
	without, with := takeTurns(b, 201, nil,
		submitWith("spark.firesteel.explain false\n"),
		submitWith("spark.firesteel.explain true\nspark.firesteel.explainRules "+lab.Root()+"/internal/explain/rules.toml\n"))

	host, err := env.Load(env.Process{Environ: vars.List(), Dir: b.TempDir()})
	lab.Must(b, err)
	parsed, err := args.Parse(host, job)
	lab.Must(b, err)
	start := time.Now()
	if hints := lint.Find(parsed); len(hints) > 0 {
		b.Fatal(hints)
	}
	hints := time.Since(start)
	Note(Figure{
		What:   "A successful Kubernetes submit: plain; with `explain` and a site's rules; all hints' part in it",
		Value:  fmt.Sprintf("%s; %s; %.2f ms", Duration(without.Wall), Duration(with.Wall), hints.Seconds()*1000),
		Target: "no slower, to 2%", Met: with.Wall <= without.Wall+without.Wall/50,
	})
}

// longLog writes a driver's log in which one task in 500 is retried, and whose last error ends the job.
func longLog(b *testing.B, size int) string {
	const (
		task = "26/01/02 03:04:05 INFO TaskSetManager: Starting task %d.0 in stage 3.0 (TID %[1]d) (node7, executor 4, partition %[1]d, NODE_LOCAL, 9116 bytes)\n" +
			"26/01/02 03:04:06 INFO TaskSetManager: Finished task %[1]d.0 in stage 3.0 (TID %[1]d) in 812 ms on node7 (executor 4)\n"
		retry = "26/01/02 03:04:06 WARN TaskSetManager: Lost task 7.0 in stage 3.0 (TID 7) (node7 executor 4): org.apache.spark.api.python.PythonException: Traceback (most recent call last):\n" +
			"  File \"/jobs/etl.py\", line 9, in fetch\nTimeoutError: timed out\n\n\tat org.apache.spark.scheduler.Task.run(Task.scala:141)\n"
		end = "Traceback (most recent call last):\n  File \"/jobs/etl.py\", line 30, in <module>\n    import geo\nModuleNotFoundError: No module named 'geo'\n"
	)
	file, err := os.Create(filepath.Join(b.TempDir(), "driver.log"))
	lab.Must(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	for i, written := 1, 0; written < size; i++ {
		if i%500 == 0 {
			fmt.Fprint(out, retry)
		}
		n, err := fmt.Fprintf(out, task, i)
		lab.Must(b, err)
		written += n
	}
	fmt.Fprintf(out, task+end, 0)
	lab.Must(b, out.Flush())
	return file.Name()
}
