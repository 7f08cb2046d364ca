from pyspark import SparkContext

import helper

with SparkContext() as spark:
    print("sum=%d" % spark.parallelize(range(10), 2).map(lambda n: n + helper.helper).sum())
