import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.sql.SparkSession;

/** Prints its user, and the columns of a table in the metastore. */
public class HiveJob {
  public static void main(String[] args) throws Exception {
    SparkSession spark = SparkSession.builder().config("spark.sql.catalogImplementation", "hive").getOrCreate();
    System.out.println("user " + UserGroupInformation.getCurrentUser().getShortUserName());
    System.out.println(spark.sharedState().externalCatalog().getTable("default", "people").schema().simpleString());
    spark.stop();
  }
}
