"""The small SQL job, on the Connect server that Spark 4.3 keeps between runs."""

from pyspark.sql import SparkSession

spark: SparkSession = SparkSession.builder.remote("local[2]").config("spark.local.connect.reuse", "true").getOrCreate()
print(spark.sql("select id % 3 as k, sum(id) as total from range(1000) group by k order by k").collect())
spark.stop()
