from pyspark.sql import SparkSession


def test_query():
    spark = SparkSession.builder.master("local[2]").getOrCreate()
    print(spark.sql("select id % 3 as k, sum(id) as total from range(1000) group by k order by k").collect())
    spark.stop()
