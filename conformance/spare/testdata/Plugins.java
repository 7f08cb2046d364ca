import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat;
import scala.runtime.BoxedUnit;

/** What a job brings in --jars. The test adds the service files. */
public class Plugins {
  public static String greet() {
    return "a greeting";
  }

  public static class Source extends JsonFileFormat {
    @Override
    public String shortName() {
      return "probe";
    }
  }

  public static class Extension implements SparkSessionExtensionsProvider {
    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
      extensions.injectCheckRule(session -> plan -> {
        if (plan.toString().contains("forbidden")) {
          throw new IllegalStateException("the extension forbids this");
        }
        return BoxedUnit.UNIT;
      });
      return BoxedUnit.UNIT;
    }
  }

  public static class Listener extends SparkListener {
    @Override
    public void onApplicationEnd(SparkListenerApplicationEnd end) {
      System.out.println("the listener heard the end");
    }
  }

  public static class Files extends RawLocalFileSystem {
    @Override
    public String getScheme() {
      return "probe";
    }
  }

  public static class ProbeCodec extends DefaultCodec {}
}
