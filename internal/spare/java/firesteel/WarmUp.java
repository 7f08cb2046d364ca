package firesteel;

import static firesteel.Reflect.call;
import static firesteel.Reflect.type;

import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * A Spark application that does a little of what most jobs do. It follows none of the user's
 * settings, and writes only to the folder that is its argument.
 */
public final class WarmUp {
  /** Is asked between the steps, once the first query has run. */
  static volatile BooleanSupplier carryOn = () -> true;

  private static final String ORDERS = """
      select id, cast(id % 7 as int) as customer, concat('item-', id % 11) as item, id * 1.5d as price,
        cast(id as decimal(10, 2)) as tax, date_add(date'2020-01-01', cast(id as int)) as day from range(200)""";

  private static final List<String> QUERIES = List.of(
      "select item, count(*), avg(price), max(day), sum(tax) from orders where price > 3 and item like 'i%' group by item order by 2 desc, 1",
      "select o.item, c.name from orders o join (values (1, 'a'), (2, 'b')) c(id, name) on o.customer = c.id limit 5",
      "select customer, sum(id), min(price) from orders group by customer having count(distinct item) > 1 order by customer",
      "select upper(item), case when id in (1, 2) then 'x' else null end, row_number() over (partition by customer order by id) from orders",
      "with t as (select explode(split(item, '-')) as word, current_timestamp() as at from orders) select distinct word from t union all select 'y'",
      "select /*+ merge(a) */ a.id, coalesce(b.price, 0) from orders a left join orders b on a.id = b.customer");

  private WarmUp() {}

  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0]).toAbsolutePath();
    dropSettings();
    settings(folder).forEach(System::setProperty);
    Object spark = startSession();
    try {
      query(spark, folder);
    } finally {
      call(spark, "stop");
    }
    if (carryOn.getAsBoolean()) {
      loadPythonSide();
    }
  }

  static void dropSettings() {
    System.getProperties().keySet().removeIf(key -> key.toString().startsWith("spark."));
  }

  private static Map<String, String> settings(Path folder) {
    return Map.ofEntries(
        Map.entry("spark.master", "local[2]"),
        Map.entry("spark.app.name", "warm-up"),
        Map.entry("spark.local.dir", folder.toString()),
        Map.entry("spark.sql.warehouse.dir", folder.resolve("warehouse").toString()),
        Map.entry("spark.sql.shuffle.partitions", "8"),
        // A JVM takes only one such factory, which would keep the warm-up's Hadoop configuration.
        Map.entry("spark.sql.defaultUrlStreamHandlerFactory.enabled", "false"),
        // Files in the configuration folder must not send the warm-up anywhere.
        Map.entry("spark.metrics.conf", "/dev/null"),
        Map.entry("spark.hadoop.fs.defaultFS", "file:///"),
        Map.entry("spark.hadoop.hadoop.security.authentication", "simple"),
        // Other users of the machine can neither use its ports nor learn from them.
        Map.entry("spark.driver.host", "127.0.0.1"),
        Map.entry("spark.authenticate", "true"),
        Map.entry("spark.redaction.regex", "."),
        Map.entry("spark.ui.port", "0"),
        Map.entry("spark.ui.killEnabled", "false"),
        Map.entry("spark.ui.threadDumpsEnabled", "false"),
        Map.entry("spark.ui.heapHistogramEnabled", "false"));
  }

  private static Object startSession() throws Exception {
    return call(call(type("org.apache.spark.sql.SparkSession"), "builder"), "getOrCreate");
  }

  private static void query(Object spark, Path folder) throws Exception {
    Object orders = call(spark, "sql", ORDERS);
    call(orders, "createOrReplaceTempView", "orders");
    for (String query : QUERIES) {
      call(call(spark, "sql", query), "collectAsList");
      if (!carryOn.getAsBoolean()) {
        return;
      }
    }
    call(orders, "showString", 20, 20, false);
    call(call(call(orders, "groupBy", "item", new String[0]), "count"), "count");
    call(call(call(orders, "javaToPython"), "rdd"), "count");
    for (String format : List.of("parquet", "csv", "json")) {
      if (!carryOn.getAsBoolean()) {
        return;
      }
      String path = folder.resolve(format).toString();
      call(call(call(orders, "write"), "format", format), "save", path);
      call(call(call(call(spark, "read"), "format", format), "load", path), "collectAsList");
    }
  }

  /** Loads what PySpark's gateway needs first. */
  private static void loadPythonSide() throws Exception {
    Object builder = type("py4j.ClientServer$ClientServerBuilder").getConstructor().newInstance();
    call(call(call(builder, "javaPort", 0), "javaAddress", InetAddress.getLoopbackAddress()), "autoStartJavaServer", false);
    call(builder, "build");
  }
}
