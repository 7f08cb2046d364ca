package explain_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestSuccessesGetNoHint(t *testing.T) {
	successes := slices.DeleteFunc(readJobs(t), func(j job) bool { return j.Fault != "" })
	s := &site{jar: compile(t, successes), store: "http://127.0.0.1:1", flags: "--dry-run --master 'local[1]'"}
	for _, j := range successes {
		t.Run(j.Name, func(t *testing.T) {
			result := lab.Run(t, s.command(t, j, lab.Vars(t, lab.Spark(t, release(j.Spark))), lab.Bin(t)+"/spark-submit"))
			if result.Exit != 0 || strings.Contains(result.Stdout, "hint: ") {
				t.Errorf("exit status %d:\n%s", result.Exit, result.Stdout)
			}
		})
	}
}
