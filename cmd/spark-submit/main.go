// Spark-submit is Firesteel's replacement for Apache Spark's bin/spark-submit.
package main

import (
	"os"

	"github.com/firesteel-spark/firesteel/internal/cli"
)

func main() { os.Exit(cli.SparkSubmit()) }
