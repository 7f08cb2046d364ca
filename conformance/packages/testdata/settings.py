"""Prints what a Python application gets: Spark's settings, and a module from a package."""

import from_package
from pyspark import SparkConf, SparkContext

SparkContext._ensure_initialized()
for key, value in sorted(SparkConf().getAll()):
    if key != "spark.app.submitTime":
        print(f"app: {key}={value}")
print("app:", from_package.__file__)
