"""Adds numbers on executors, and exits with the status given."""

import sys

from pyspark import SparkContext

with SparkContext() as spark:
    print("sum", spark.parallelize(range(1, 101), 1).sum(), "on", spark.master)
sys.exit(int(sys.argv[1]))
