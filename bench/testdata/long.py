"""A job of some minutes, which hashes, shuffles and joins. After each query it waits for its next turn."""

import socket
import sys

from pyspark.sql import SparkSession

turns = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
spark = SparkSession.builder.getOrCreate()
for salt in range(28):
    keys = f"select id % 100003 as k, count(*) as n, max(sha2(concat(id, '{salt}'), 256)) as top from range(12000000) group by k"
    spark.sql(f"select sum(n), min(top) from ({keys}) join range(100003) on k = id").collect()
    turns.sendall(b".")
    turns.recv(1)
print(spark.sql("select sum(id) as total from range(0, 1000, 3)").collect())
