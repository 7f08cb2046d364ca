package firesteel;

import static firesteel.Reflect.call;
import static firesteel.Reflect.module;
import static firesteel.Reflect.set;
import static firesteel.Reflect.type;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Keeps the warm-up away from the user's Log4j configuration, whose appenders would create files
 * and open connections, and lets the job start logging afresh.
 */
final class Logs {
  private record Warning(Object logger, Object level, Object text) {}

  /** What static initializers warned of. A JVM does that once, so the job would miss it. */
  private final List<Warning> warnings = new CopyOnWriteArrayList<>();

  private final Object context;

  Logs() throws Exception {
    ClassLoader loader = ClassLoader.getSystemClassLoader();
    URI defaults = loader.getResource("org/apache/spark/log4j2-defaults.properties").toURI();
    context = type("org.apache.logging.log4j.LogManager")
        .getMethod("getContext", ClassLoader.class, boolean.class, URI.class)
        .invoke(null, loader, false, defaults);
    Class<?>[] appender = {type("org.apache.logging.log4j.core.Appender")};
    Object root = call(call(context, "getConfiguration"), "getRootLogger");
    call(root, "addAppender", Proxy.newProxyInstance(loader, appender, this::asAppender), Reflect.get(type("org.apache.logging.log4j.Level"), "WARN"), null);
  }

  private Object asAppender(Object proxy, Method method, Object[] args) throws Exception {
    if (method.getName().equals("append") && StackWalker.getInstance().walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")))) {
      Object event = args[0];
      warnings.add(new Warning(call(event, "getLoggerName"), call(event, "getLevel"), call(call(event, "getMessage"), "getFormattedMessage")));
    }
    return switch (method.getName()) {
      case "getName", "toString" -> "warnings";
      case "isStarted", "ignoreExceptions" -> true;
      case "isStopped" -> false;
      case "equals" -> proxy == args[0];
      case "hashCode" -> 0;
      default -> null;
    };
  }

  /** Has Log4j look for its configuration, as at the start of a JVM, and repeats the warnings. */
  void attach() throws Exception {
    reconfigure();
    if (warnings.isEmpty()) {
      return;
    }
    Object logging = type("org.apache.spark.deploy.SparkSubmit").getConstructor().newInstance();
    call(logging, "initializeLogIfNecessary", false, true);
    for (Warning warning : warnings) {
      Object logger = call(context, "getLogger", warning.logger());
      logger.getClass().getMethod("log", type("org.apache.logging.log4j.Level"), String.class).invoke(logger, warning.level(), warning.text());
    }
    // Spark sets a location only where the user has no configuration.
    if (call(context, "getConfigLocation") != null) {
      reconfigure();
    }
    forgetSparksSetUp();
  }

  private void reconfigure() throws Exception {
    call(context, "setConfigLocation", (Object) null);
    forgetSparksSetUp();
  }

  private static void forgetSparksSetUp() throws Exception {
    Object logging = module("internal.Logging");
    set(logging, "initialized", false);
    set(logging, "defaultRootLevel", null);
    set(logging, "defaultSparkLog4jConfig", false);
    set(logging, "sparkShellThresholdLevel", null);
    set(logging, "setLogLevelPrinted", false);
  }
}
