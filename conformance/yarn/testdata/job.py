"""Prints what an executor finds in its folder and on its path."""

from pathlib import Path

from pyspark import SparkContext


def look(_: int) -> str:
    import module
    import zipped

    files = [Path(name).read_text() for name in ("alias.txt", "unpacked/inner.txt")]
    return " ".join(["executor read", *files, module.WORD, zipped.WORD])


with SparkContext() as spark:
    print(spark.parallelize([1], 1).map(look).collect()[0])
