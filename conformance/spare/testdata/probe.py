"""Carries out its arguments, and prints all that Python and its JVM can see."""

import os
import sys
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf


def record_jvm(pid: int) -> None:
    Path(os.environ["TMPDIR"], "jvm.pid").write_text(str(pid))


if "alone" in sys.argv:
    record_jvm(os.getppid())
    print("alone", sys.path, pyspark.__file__, os.environ["PYTHONPATH"], getattr(sys, "customized", None))
    sys.exit(7)

spark: SparkSession = SparkSession.builder.getOrCreate()
record_jvm(int(spark._jvm.java.io.File("/proc/self").getCanonicalFile().getName()))
if "udf" in sys.argv:
    describe = udf(lambda n: f"{n} {os.environ.get('PROBE')} {os.environ.get('PROBE_GONE')}")
    spark.range(2, numPartitions=1).select(describe("id")).show(truncate=False)
if "accumulator" in sys.argv:
    total = spark.sparkContext.accumulator(0)
    spark.sparkContext.parallelize(range(5), 1).foreach(total.add)
    print("accumulated", total.value)
if "helper" in sys.argv:
    print(spark.sparkContext.parallelize([1], 1).map(lambda _: __import__("helper").WORD).collect())
if "raise" in sys.argv:
    spark.range(1).limit("the wrong type")

system = spark._jvm.System
for kind, pairs in [
    ("python", os.environ.items()),
    ("variable", [(name, system.getenv(name)) for name in system.getenv().keySet().toArray()]),
    ("setting", spark.sparkContext.getConf().getAll()),
    ("property", [(key, system.getProperty(key)) for key in system.getProperties().keySet().toArray()]),
]:
    for key, value in sorted(pairs):
        print(f"{kind} {key}={value}")
spark.stop()
