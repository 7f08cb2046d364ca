import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;

/** Prints its arguments, and what an executor finds in its folder. */
public class Job {
  public static void main(String[] args) throws Exception {
    for (String arg : args) {
      System.out.println("arg " + HexFormat.of().formatHex(arg.getBytes(StandardCharsets.UTF_8)) + ".");
    }
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      System.out.println("user " + UserGroupInformation.getCurrentUser().getShortUserName());
      System.out.println(spark.parallelize(List.of(1), 1).map(n -> look()).first());
    }
  }

  static String look() throws Exception {
    return String.join(" ", "executor", SparkEnv.get().executorId(), "read",
        Files.readString(Path.of("alias.txt")),
        Files.readString(Path.of("unpacked/inner.txt")),
        new String(Job.class.getResourceAsStream("/resource.txt").readAllBytes()));
  }
}
