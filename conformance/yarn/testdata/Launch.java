import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.spark.launcher.SparkAppHandle;
import org.apache.spark.launcher.SparkLauncher;

/**
 * Starts Job through SparkLauncher, and prints its id and the states that the handle went through.
 * Arguments: the jar, the state in which to stop the job, then spark-submit's options as --flag=value.
 */
public class Launch {
  public static void main(String[] args) throws Exception {
    SparkLauncher launcher = new SparkLauncher().setMaster("yarn").setAppResource(args[0]).setMainClass("Job")
        .setConf(SparkLauncher.CHILD_CONNECTION_TIMEOUT, "300000")
        .redirectError(ProcessBuilder.Redirect.INHERIT).redirectOutput(new File("/dev/null"));
    for (int i = 2; i < args.length; i++) {
      launcher.addSparkArg(args[i].split("=", 2)[0], args[i].split("=", 2)[1]);
    }
    List<String> states = Collections.synchronizedList(new ArrayList<>());
    CountDownLatch ended = new CountDownLatch(1);
    SparkAppHandle handle = launcher.startApplication(new SparkAppHandle.Listener() {
      @Override
      public void stateChanged(SparkAppHandle app) {
        states.add(app.getState().name());
        if (app.getState().name().equals(args[1])) {
          app.stop();
        }
        if (app.getState().isFinal()) {
          ended.countDown();
        }
      }

      @Override
      public void infoChanged(SparkAppHandle app) {
        states.add("id");
      }
    });
    ended.await();
    // An exit status other than 0 can still turn FINISHED into FAILED.
    for (ProcessHandle child : ProcessHandle.current().children().toList()) {
      child.onExit().get();
    }
    System.out.println(handle.getAppId() + "\n" + String.join(" ", states));
  }
}
