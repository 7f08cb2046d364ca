package firesteel;

import static firesteel.Reflect.call;
import static firesteel.Reflect.get;
import static firesteel.Reflect.module;
import static firesteel.Reflect.set;
import static firesteel.Reflect.type;

import java.io.File;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Undoes what a session leaves in the static fields of Spark and Hadoop. It is made before the
 * warm-up and run after it. If a field is missing, the spare fails and jobs start cold.
 */
final class Reset {
  /** The counters whose numbers show in plans, logs and the web UI. Not every release has each. */
  private static final String[][] COUNTERS = {
    {"rdd.RDDOperationScope", "scopeCounter"},
    {"resource.ResourceProfile", "nextProfileId"},
    {"sql.Dataset", "curId"},
    {"sql.classic.Dataset", "curId"},
    {"sql.catalyst.expressions.NamedExpression", "curId"},
    {"sql.catalyst.plans.logical.CTERelationDef", "curId"},
    {"sql.execution.QueryExecution", "_nextExecutionId"},
    {"sql.execution.SQLExecution", "_nextExecutionId"},
    {"sql.execution.SparkPlan", "nextPlanId"},
    {"util.AccumulatorContext", "nextId"},
  };

  /** The warm-up's expression ids start here, so that none that a static field keeps can equal one of the job's. */
  private static final long FIRST_EXPRESSION_ID = 1L << 40;

  private final Properties properties = (Properties) System.getProperties().clone();

  Reset() throws Exception {
    ((AtomicLong) get(module("sql.catalyst.expressions.NamedExpression"), "curId")).set(FIRST_EXPRESSION_ID);
    WarmUp.dropSettings();
  }

  void run() throws Exception {
    endPooledThreads();
    resetSpark();
    resetHadoop();
    resetCounters();
    forgetLoggers();
    // The properties that libraries set as they load stay, since they will not load again.
    WarmUp.dropSettings();
    System.clearProperty("SPARK_SUBMIT");
    System.getProperties().putAll(properties);
  }

  private static void resetSpark() throws Exception {
    call(module("SparkEnv"), "set", (Object) null);
    set(module("executor.Executor"), "executorSourceLocalModeOnly", null);
    call(get(module("sql.catalyst.expressions.codegen.CodeGenerator"), "cache"), "invalidateAll");
    call(get(module("util.AccumulatorContext"), "originals"), "clear");

    Object utils = module("util.Utils");
    set(utils, "localRootDirs", null);
    set(utils, "cachedLocalDir", "");
    Object temporary = get(module("util.ShutdownHookManager"), "shutdownDeletePaths");
    for (Object paths = call(temporary, "iterator"); (boolean) call(paths, "hasNext"); ) {
      call(utils, "deleteRecursively", new File((String) call(paths, "next")));
    }
    call(temporary, "clear");

    // These bits mark Scala's lazy values as computed.
    set(module("deploy.SparkHadoopUtil"), "bitmap$0", (byte) 0);
    try {
      set(module("sql.artifact.ArtifactManager"), "bitmap$0", false);
    } catch (ClassNotFoundException beforeSpark4) {
      // There are no artifacts.
    }
  }

  private static void resetHadoop() throws Exception {
    Class<?> fileSystem = type("org.apache.hadoop.fs.FileSystem");
    call(fileSystem, "closeAll");
    call(fileSystem, "clearStatistics");
    // The job's jars may bring file systems and codecs.
    set(fileSystem, "FILE_SYSTEMS_LOADED", false);
    ((Map<?, ?>) get(fileSystem, "SERVICE_FILE_SYSTEMS")).clear();
    call(get(type("org.apache.hadoop.io.compress.CompressionCodecFactory"), "CODEC_PROVIDERS"), "reload");
    call(type("org.apache.hadoop.security.UserGroupInformation"), "reset");
    set(type("org.apache.hadoop.security.Groups"), "GROUPS", null);
  }

  private static void resetCounters() throws Exception {
    for (String[] name : COUNTERS) {
      try {
        Object counter = get(module(name[0]), name[1]);
        if (counter instanceof AtomicLong wide) {
          wide.set(0);
        } else if (counter instanceof AtomicInteger narrow) {
          narrow.set(0);
        }
      } catch (ClassNotFoundException | NoSuchFieldException notInThisRelease) {
        continue;
      }
    }
  }

  /** A Scala object sets logging up when it first needs its logger, and so has to need it again. */
  private static void forgetLoggers() throws Exception {
    Class<?> logging = type("org.apache.spark.internal.Logging");
    Object unsafe = Reflect.unsafe();
    List<Class<?>> classes = loadedClasses();
    // This one gets its logger as SparkSubmit starts, before the job, and so never sets logging up for it.
    classes.remove(module("util.ShutdownHookManager").getClass());
    for (Class<?> loaded : classes) {
      if (logging.isAssignableFrom(loaded) && loaded.getName().endsWith("$") && !(boolean) call(unsafe, "shouldBeInitialized", loaded)) {
        try {
          set(get(loaded, "MODULE$"), "log_", null);
        } catch (NoSuchFieldException innerObject) {
          continue; // It went with the instance that it belonged to.
        }
      }
    }
  }

  @SuppressWarnings("unchecked")
  private static List<Class<?>> loadedClasses() throws Exception {
    Object classes = Reflect.trusted().findVarHandle(ClassLoader.class, "classes", ArrayList.class).get(ClassLoader.getSystemClassLoader());
    synchronized (classes) {
      return new ArrayList<>((List<Class<?>>) classes);
    }
  }

  /**
   * Ends the idle threads of static pools. They have inherited the warm-up's session, class loader
   * and priority, and the pools start new ones when needed.
   */
  private static void endPooledThreads() throws Exception {
    Set<ThreadPoolExecutor> pools = new HashSet<>();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      Object task = Runtime.version().feature() < 19 ? get(thread, "target") : get(get(thread, "holder"), "task");
      if (task != null && task.getClass().getEnclosingClass() == ThreadPoolExecutor.class) {
        pools.add((ThreadPoolExecutor) get(task, "this$0"));
      }
    }
    pools.removeIf(pool -> !pool.getQueue().isEmpty() || pool.getActiveCount() > 0);
    for (ThreadPoolExecutor pool : pools) {
      long keepAlive = pool.getKeepAliveTime(TimeUnit.NANOSECONDS);
      boolean coreTimesOut = pool.allowsCoreThreadTimeOut();
      pool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
      pool.allowCoreThreadTimeOut(true);
      for (int tries = 0; pool.getPoolSize() > 0 && tries < 1000; tries++) {
        Thread.sleep(1);
      }
      pool.allowCoreThreadTimeOut(coreTimesOut);
      pool.setKeepAliveTime(keepAlive, TimeUnit.NANOSECONDS);
    }
  }
}
