import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** Adds numbers on executors, and exits with the status given. */
public class Job {
  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      JavaRDD<Integer> numbers = spark.parallelize(IntStream.rangeClosed(1, 100).boxed().collect(Collectors.toList()), 2);
      String executor = numbers.map(n -> SparkEnv.get().executorId()).first();
      System.out.println("sum " + numbers.reduce(Integer::sum) + " on executor " + executor);
    }
    System.exit(Integer.parseInt(args[0]));
  }
}
