"""A small SQL job."""

from pyspark.sql import SparkSession

spark: SparkSession = SparkSession.builder.getOrCreate()
print(spark.sql("select id % 3 as k, sum(id) as total from range(1000) group by k order by k").collect())
spark.stop()
