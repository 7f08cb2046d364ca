import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * Runs one of Hadoop's servers, from the site files on the class path, until stdin ends. Each line
 * of stdin is a Tool's class and arguments, separated by tabs, and is run in this warm JVM.
 */
public class Daemon {
  static NameNode nameNode;
  static DataNode dataNode;
  static ResourceManager resourceManager;

  public static void main(String[] args) {
    try {
      start(args[0]);
      System.out.println("the daemon is up");
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      int count = 0;
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        System.out.println("<tool " + ++count + ">");
        int status = runTool(line.split("\t"));
        System.out.println("</tool " + count + " " + (status == 0 ? "ok" : "failed") + ">");
      }
    } catch (Throwable e) {
      e.printStackTrace();
    }
    // Containers run in sessions of their own, out of reach of a signal to our group.
    ProcessHandle.current().descendants().toList().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(0);
  }

  static void start(String role) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true); // Formatting registers the same metrics as serving.
    switch (role) {
      case "namenode" -> {
        format(new HdfsConfiguration());
        nameNode = NameNode.createNameNode(new String[0], new HdfsConfiguration());
      }
      case "datanode" -> dataNode = DataNode.createDataNode(new String[0], new HdfsConfiguration());
      case "resourcemanager" -> {
        resourceManager = new ResourceManager();
        resourceManager.init(new YarnConfiguration());
        resourceManager.start();
      }
      case "nodemanager" -> {
        NodeManager node = new NodeManager();
        node.init(new YarnConfiguration());
        node.start();
      }
      default -> throw new IllegalArgumentException(role);
    }
  }

  /** Formats once for the cluster. The first NameNode of a pair gives the second a copy. */
  static void format(Configuration conf) throws Exception {
    File own = new File(conf.get("dfs.namenode.name.dir").substring("file://".length()));
    String id = conf.get("dfs.ha.namenode.id", "");
    while (id.equals("nn2") && !own.exists()) {
      Thread.sleep(20);
    }
    if (own.exists()) {
      return;
    }
    NameNode.format(conf);
    if (id.equals("nn1")) {
      FileSystem local = FileSystem.getLocal(conf).getRaw();
      File copy = new File(own + ".copy");
      FileUtil.copy(local, new Path(own.toURI()), local, new Path(copy.toURI()), false, conf);
      FileUtil.replaceFile(copy, new File(own.getParent(), "nn2"));
    }
  }

  static int runTool(String[] words) {
    try {
      Tool tool = (Tool) Class.forName(words[0]).getConstructor().newInstance();
      Configuration conf = new YarnConfiguration(new HdfsConfiguration());
      // A tool that closes its file system must not close the server's.
      conf.setBoolean("fs.hdfs.impl.disable.cache", true);
      return ToolRunner.run(conf, tool, Arrays.copyOfRange(words, 1, words.length));
    } catch (Exception e) {
      e.printStackTrace();
      return 1;
    }
  }
}
