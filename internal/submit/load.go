package submit

import (
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
)

// Load does what spark-submit does before it acts: it finds Spark, runs
// spark-env.sh and reads the command line. The Arguments are nil only if the
// first two fail.
func Load(process env.Process, argv []string) (*args.Arguments, error) {
	// Asking Python for a Spark that is not needed would take longer than the submission.
	process.NoSearch = process.NoSearch || slices.ContainsFunc(argv, func(word string) bool {
		return strings.Contains(word, "spark.firesteel.sparkVersion=")
	})
	// Python hashes a string alike on every executor only with a fixed seed.
	process.Environ = append(slices.Clip(process.Environ), "PYTHONHASHSEED=0")
	host, err := env.Load(process)
	if err != nil {
		return nil, err
	}
	return args.Parse(host, argv)
}
