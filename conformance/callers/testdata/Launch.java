import java.util.concurrent.CountDownLatch;
import org.apache.spark.launcher.SparkAppHandle;
import org.apache.spark.launcher.SparkLauncher;

/**
 * Starts Job through SparkLauncher, prints its states, and stops it once it has
 * an id and is in a given state. Arguments: jar, that state, then flags and values.
 */
public class Launch {
  public static void main(String[] args) throws Exception {
    SparkLauncher launcher = new SparkLauncher()
        .setAppResource(args[0]).setMainClass("Job").addAppArgs("start", "serve")
        .redirectError(ProcessBuilder.Redirect.INHERIT).redirectOutput(ProcessBuilder.Redirect.INHERIT);
    for (int i = 2; i < args.length; i += 2) {
      launcher.addSparkArg(args[i], args[i + 1]);
    }
    CountDownLatch ready = new CountDownLatch(1);
    CountDownLatch ended = new CountDownLatch(1);
    SparkAppHandle handle = launcher.startApplication(new SparkAppHandle.Listener() {
      @Override
      public void stateChanged(SparkAppHandle app) {
        System.out.println("state " + app.getState());
        infoChanged(app);
      }

      @Override
      public void infoChanged(SparkAppHandle app) {
        if (app.getState().isFinal() || app.getAppId() != null && app.getState().name().equals(args[1])) {
          ready.countDown();
        }
        if (app.getState().isFinal()) {
          ended.countDown();
        }
      }
    });
    ready.await();
    System.out.println("id " + handle.getAppId());
    handle.stop();
    ended.await();
  }
}
