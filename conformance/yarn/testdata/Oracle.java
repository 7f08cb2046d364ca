import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.deploy.SparkSubmit;

/**
 * Runs stock's spark-submit many times in one JVM. Each argument names a file of NUL-separated
 * words: NAME=value for the environment, then "--", then the command line.
 */
public class Oracle {
  public static void main(String[] files) throws Exception {
    Map<String, String> environment = writableEnvironment();
    Map<String, String> original = new HashMap<>(environment);
    for (String file : files) {
      String[] halves = Files.readString(Path.of(file)).split("(^|\0)--\0", 2);
      environment.clear();
      environment.putAll(original);
      for (String entry : halves[0].split("\0")) {
        if (!entry.isEmpty()) {
          environment.put(entry.split("=", 2)[0], entry.split("=", 2)[1]);
        }
      }
      try {
        new SparkSubmit().doSubmit(halves[1].split("\0", -1));
      } catch (Throwable e) {
        System.err.println("oracle: threw " + e.getMessage());
      }
      System.err.println("oracle: next");
    }
    Runtime.getRuntime().halt(0);
  }

  @SuppressWarnings("unchecked")
  static Map<String, String> writableEnvironment() throws Exception {
    Field field = System.getenv().getClass().getDeclaredField("m");
    field.setAccessible(true);
    return (Map<String, String>) field.get(System.getenv());
  }
}
