import org.apache.spark.sql.SparkSession;

/** A small SQL job. */
public class Query {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    String sql = "select id % 3 as k, sum(id) as total from range(1000) group by k order by k";
    System.out.println(spark.sql(sql).collectAsList());
    spark.stop();
  }
}
