import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.lang.reflect.Field;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.apache.spark.deploy.SparkSubmit;
import scala.Option;
import scala.Tuple2;
import scala.Tuple4;

/** Puts a file of questions to stock's own classes, each in its own environment, and writes their answers. */
public class Oracle {
  public static class Question {
    public String kind;
    public List<String> args;
    public Map<String, String> env = Map.of(), conf = Map.of();
  }

  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    Map<String, String> usual = new HashMap<>(System.getenv());
    List<Map<String, Object>> answers = new ArrayList<>();
    for (Question question : json.readValue(new File(args[0]), Question[].class)) {
      Map<String, String> environment = environment();
      environment.clear();
      environment.putAll(usual);
      environment.putAll(question.env);
      try {
        answers.add(answer(question));
      } catch (Throwable e) {
        StringJoiner causes = new StringJoiner("\n");
        for (Throwable cause = e; cause != null; cause = cause.getCause()) {
          causes.add(cause.toString());
        }
        answers.add(Map.of("error", causes.toString()));
      }
    }
    json.writeValue(new File(args[1]), answers);
    System.exit(0);
  }

  @SuppressWarnings("unchecked")
  static Map<String, String> environment() throws ReflectiveOperationException {
    Field backing = System.getenv().getClass().getDeclaredField("m");
    backing.setAccessible(true);
    return (Map<String, String>) backing.get(System.getenv());
  }

  static Map<String, Object> answer(Question question) throws Exception {
    if (question.kind.equals("plan")) {
      return plan(question.args);
    }
    SparkConf spark = new SparkConf(false);
    question.conf.forEach(spark::set);
    Configuration conf = SparkHadoopUtil.get().newConfiguration(spark);
    if (question.kind.equals("umask")) {
      return Map.of("args", List.of(Integer.toOctalString(FsPermission.getUMask(conf).toShort())));
    }
    Path path = new Path(question.args.get(0));
    if (path.toUri().getScheme().equals("s3a")) {
      forgetDefaultChain();
    }
    try (FileSystem files = FileSystem.newInstance(path.toUri(), conf)) {
      switch (question.kind) {
        case "stat" -> files.exists(path);
        case "create" -> files.create(path).close();
        case "upload" -> files.copyFromLocalFile(false, true, new Path(question.args.get(1)), path);
        default -> throw new IllegalArgumentException(question.kind);
      }
    }
    return Map.of();
  }

  /** The SDK has one default chain for a JVM, which remembers the provider that it took. */
  static void forgetDefaultChain() throws ReflectiveOperationException {
    Class<?> type = Class.forName("software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider");
    Object builder = type.getMethod("builder").invoke(null);
    Field chain = type.getDeclaredField("providerChain");
    chain.setAccessible(true);
    chain.set(type.getMethod("create").invoke(null), chain.get(builder.getClass().getMethod("build").invoke(builder)));
  }

  static Map<String, Object> plan(List<String> words) {
    SparkSubmit submit = new SparkSubmit();
    Tuple4<?, ?, SparkConf, String> plan =
        submit.prepareSubmitEnvironment(submit.parseArguments(words.toArray(new String[0])), Option.empty());
    Map<String, String> conf = new HashMap<>();
    for (Tuple2<String, String> setting : plan._3().getAll()) {
      conf.put(setting._1(), setting._2());
    }
    return Map.of("args", list(plan._1()), "classpath", list(plan._2()), "conf", conf);
  }

  static List<String> list(Object seq) {
    List<String> items = new ArrayList<>();
    for (scala.collection.Iterator<?> i = ((scala.collection.Seq<?>) seq).iterator(); i.hasNext(); ) {
      items.add(String.valueOf(i.next()));
    }
    return items;
  }
}
