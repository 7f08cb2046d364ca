// Spark-submit is Firesteel's replacement for Apache Spark's bin/spark-submit.
// The wheel, the archives and the packages also have it under the name firesteel.
package main

import (
	"os"

	"github.com/firesteel-spark/firesteel/internal/cli"
)

func main() { os.Exit(cli.SparkSubmit()) }
