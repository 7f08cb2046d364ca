"""Estimates pi by throwing random points at a square, on as many tasks as asked."""

import random
import sys

from pyspark.sql import SparkSession

POINTS_PER_TASK = 100_000


def hits(seed: int) -> int:
    """Counts the points of one task that land in the quarter circle."""
    rng = random.Random(seed)
    return sum(rng.random() ** 2 + rng.random() ** 2 <= 1 for _ in range(POINTS_PER_TASK))


def main() -> None:
    tasks = int(sys.argv[1]) if len(sys.argv) > 1 else 2
    spark = SparkSession.builder.appName("pi").getOrCreate()
    total = spark.sparkContext.parallelize(range(tasks), tasks).map(hits).sum()
    print(f"Pi is roughly {4 * total / (tasks * POINTS_PER_TASK):.3f}")
    spark.stop()


if __name__ == "__main__":
    main()
