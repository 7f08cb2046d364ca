import java.io.*;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.HadoopKerberosName;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.DelegationTokenIssuer;
import org.apache.hadoop.util.KMSUtil;
import org.apache.hadoop.yarn.client.api.TimelineClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.timeline.TimelineUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil$;
import org.apache.spark.sql.hive.security.HiveDelegationTokenProvider;

/** Answers questions with Hadoop's own classes. Each argument after the first is a folder with a file "question". */
public class Oracle {
  public static void main(String[] args) throws Exception {
    // The order in which a submission to YARN loads them.
    for (String name : List.of("conf.Configuration", "yarn.conf.YarnConfiguration", "mapred.JobConf", "hdfs.HdfsConfiguration")) {
      Class.forName("org.apache.hadoop." + name);
    }
    for (String folder : Arrays.copyOfRange(args, 1, args.length)) {
      File dir = new File(folder);
      Properties question = new Properties(), answer = new Properties();
      question.load(new FileReader(new File(dir, "question"), StandardCharsets.UTF_8));
      try {
        switch (args[0]) {
          case "configuration" -> configuration(dir, question, answer);
          case "name" -> name(question, answer);
          case "glob" -> glob(question, answer);
          case "path" -> path(question, answer);
          case "writables" -> writables(dir, answer);
          case "read" -> read(question, answer);
          case "user" -> user(question, answer);
          case "tokens" -> tokens(dir, question);
          default -> throw new Error(args[0]);
        }
      } catch (Exception e) {
        answer.clear();
        answer.put("error", e.toString());
      }
      try (Writer out = new FileWriter(new File(dir, "answer"), StandardCharsets.UTF_8)) {
        answer.store(out, null);
      }
    }
    Runtime.getRuntime().halt(0);
  }

  static Configuration sparksConfiguration(Properties spark) throws Exception {
    SparkConf sparkConf = new SparkConf(false);
    spark.forEach((key, value) -> sparkConf.set((String) key, (String) value));
    // The type of its parameter differs between releases.
    Method newConfiguration = Arrays.stream(SparkHadoopUtil$.class.getMethods())
        .filter(method -> method.getName().equals("newConfiguration")).findFirst().orElseThrow();
    return (Configuration) newConfiguration.invoke(SparkHadoopUtil$.MODULE$, sparkConf);
  }

  static void configuration(File dir, Properties spark, Properties answer) throws Exception {
    URL[] confDir = {new File(dir, "conf").toURI().toURL()};
    Thread.currentThread().setContextClassLoader(new URLClassLoader(confDir, Oracle.class.getClassLoader()));
    Configuration conf = new YarnConfiguration(sparksConfiguration(spark));
    try (OutputStream out = new FileOutputStream(new File(dir, "stock.xml"))) {
      conf.writeXml(out);
    }
    for (Map.Entry<String, String> entry : conf) {
      answer.put("value:" + entry.getKey(), conf.get(entry.getKey()));
    }
    // What a container makes of each side's file.
    for (String side : List.of("stock", "ours")) {
      Configuration overlay = new Configuration(false);
      overlay.addResource(new File(dir, side + ".xml").toURI().toURL());
      for (Map.Entry<String, String> entry : overlay) {
        answer.put(side + ":" + entry.getKey(), entry.getValue() + " final=" + overlay.getFinalParameters().contains(entry.getKey()));
      }
    }
  }

  static void name(Properties question, Properties answer) throws IOException {
    Configuration conf = new Configuration(false);
    question.forEach((key, value) -> conf.set((String) key, (String) value));
    HadoopKerberosName.setConfiguration(conf);
    answer.put("short", new HadoopKerberosName(question.getProperty("principal")).getShortName());
  }

  static void glob(Properties question, Properties answer) throws IOException {
    Set<String> paths = new TreeSet<>();
    FileStatus[] matches = FileSystem.getLocal(new Configuration()).globStatus(new Path(question.getProperty("pattern")));
    for (FileStatus match : matches == null ? new FileStatus[0] : matches) {
      paths.add(match.getPath().toString());
    }
    answer.put("matches", String.join("\n", paths));
  }

  static void path(Properties question, Properties answer) throws IOException {
    Configuration conf = new Configuration();
    conf.set("fs.defaultFS", question.getProperty("default"));
    Path path = new Path(question.getProperty("path"));
    FileSystem fs = path.getFileSystem(conf);
    answer.put("text", path.toString());
    answer.put("name", path.getName());
    answer.put("qualified", fs.makeQualified(path).toString());
    answer.put("home", fs.getHomeDirectory().toString());
  }

  /** Reads the files "tokens" and "properties", and writes the tokens again in both formats. */
  static void writables(File dir, Properties answer) throws IOException {
    Credentials credentials = Credentials.readTokenStorageFile(new File(dir, "tokens"), new Configuration());
    for (Credentials.SerializedFormat format : Credentials.SerializedFormat.values()) {
      try (DataOutputStream out = new DataOutputStream(new FileOutputStream(new File(dir, format.name())))) {
        credentials.writeTokenStorageToStream(out, format);
      }
    }
    Configuration conf = new Configuration(false);
    conf.readFields(new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(new File(dir, "properties").toPath()))));
    conf.forEach(entry -> answer.put(entry.getKey(), entry.getValue()));
  }

  static void read(Properties question, Properties answer) throws IOException {
    Path path = new Path(question.getProperty("path"));
    FileSystem fs = path.getFileSystem(new Configuration());
    FileStatus status = fs.getFileStatus(path);
    answer.put("status", status.getOwner() + " " + status.getPermission() + " " + status.getLen() + " " + status.getModificationTime());
    answer.put("content", new String(fs.open(path).readAllBytes(), StandardCharsets.UTF_8));
  }

  /** Logs in as spark-submit does for --keytab and --proxy-user. */
  static UserGroupInformation logIn(Properties question) throws IOException {
    if (question.containsKey("keytab")) {
      UserGroupInformation.loginUserFromKeytab(question.getProperty("principal"), question.getProperty("keytab"));
    }
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    return question.containsKey("proxy") ? UserGroupInformation.createProxyUser(question.getProperty("proxy"), user) : user;
  }

  /** Describes the user, and says who owns a folder that the user makes. */
  static void user(Properties question, Properties answer) throws Exception {
    UserGroupInformation user = logIn(question);
    answer.put("name", user.getUserName());
    answer.put("short", user.getShortUserName());
    answer.put("real", user.getRealUser() == null ? "" : user.getRealUser().getUserName());
    answer.put("tokens", String.valueOf(user.getCredentials().numberOfTokens()));
    answer.put("owner", user.doAs((PrivilegedExceptionAction<String>) () -> {
      FileSystem fs = FileSystem.newInstance(new Configuration());
      Path folder = new Path("/tmp/" + UUID.randomUUID());
      fs.mkdirs(folder);
      return fs.getFileStatus(folder).getOwner();
    }));
  }

  /** Writes the file "tokens", with those that Hive, the KMS and the timeline server give. */
  static void tokens(File dir, Properties question) throws Exception {
    Configuration conf = new YarnConfiguration(sparksConfiguration(question));
    if (question.containsKey("jar")) {
      URL[] jar = {new File(question.getProperty("jar")).toURI().toURL()};
      Thread.currentThread().setContextClassLoader(new URLClassLoader(jar, Oracle.class.getClassLoader()));
    }
    Credentials credentials = new Credentials();
    logIn(question).doAs((PrivilegedExceptionAction<Void>) () -> {
      new HiveDelegationTokenProvider().obtainDelegationTokens(conf, new SparkConf(false), credentials);
      String renewer = question.getProperty("renewer");
      if (renewer != null) {
        DelegationTokenIssuer kms = (DelegationTokenIssuer) KMSUtil.createKeyProvider(conf, "hadoop.security.key.provider.path");
        kms.addDelegationTokens(renewer, credentials);
        TimelineClient timeline = TimelineClient.createTimelineClient();
        timeline.init(conf);
        timeline.start();
        credentials.addToken(TimelineUtils.buildTimelineTokenService(conf), timeline.getDelegationToken(renewer));
      }
      return null;
    });
    try (DataOutputStream out = new DataOutputStream(new FileOutputStream(new File(dir, "tokens")))) {
      credentials.writeTokenStorageToStream(out);
    }
  }
}
