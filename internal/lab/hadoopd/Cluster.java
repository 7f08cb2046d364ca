import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.io.SecureIOUtils;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Runs Hadoop's servers in one JVM, from the site files on the class path, until stdin ends. */
public class Cluster {
  public static void main(String[] args) {
    try {
      start(Set.of(args));
      System.out.println("cluster is up");
      System.in.readAllBytes();
    } catch (Throwable e) {
      e.printStackTrace();
    }
    // Containers run in sessions of their own, out of reach of a signal to our group.
    ProcessHandle.current().descendants().toList().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(0);
  }

  static void start(Set<String> parts) throws Exception {
    prepare();
    NameNode active = startNameNodes(parts.contains("standby"));
    DataNode.createDataNode(new String[0], new HdfsConfiguration());
    ResourceManager manager = parts.contains("resourcemanager") ? startResourceManager() : null;
    if (parts.contains("nodemanager")) {
      runApart("startNodeManager");
      while (manager.getResourceScheduler().getNumClusterNodes() == 0) {
        Thread.sleep(20);
      }
    }
    while (active.isInSafeMode() || active.getNamesystem().getCapacityRemaining() == 0) {
      Thread.sleep(20);
    }
    makeFolders(active, parts.contains("zones"));
  }

  static void prepare() throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    // Once Kerberos is on, this class refuses to load without Hadoop's native library.
    UserGroupInformation.setConfiguration(new Configuration(false));
    Class.forName(SecureIOUtils.class.getName());
    UserGroupInformation.setConfiguration(new HdfsConfiguration());
  }

  /** YARN's web servers keep their routes in a static field, so the second needs classes of its own. */
  static void runApart(String method) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(":")) {
      urls.add(new File(entry).toURI().toURL());
    }
    ClassLoader loader = new URLClassLoader(urls.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
    loader.loadClass("Cluster").getMethod(method).invoke(null);
    Thread.currentThread().setContextClassLoader(Cluster.class.getClassLoader());
  }

  public static void startNodeManager() throws Exception {
    prepare();
    NodeManager node = new NodeManager();
    node.init(new YarnConfiguration());
    node.start();
  }

  static NameNode startNameNodes(boolean withStandby) throws Exception {
    if (!withStandby) {
      NameNode.format(new HdfsConfiguration());
      return NameNode.createNameNode(new String[0], new HdfsConfiguration());
    }
    List<Configuration> confs = new ArrayList<>();
    for (String id : List.of("nn1", "nn2")) {
      Configuration conf = new HdfsConfiguration();
      conf.set("dfs.ha.namenode.id", id);
      conf.set("dfs.namenode.name.dir", new File(id).getAbsoluteFile().toURI().toString());
      confs.add(conf);
    }
    NameNode.format(new Configuration(confs.get(0)));
    FileSystem local = FileSystem.getLocal(confs.get(0)).getRaw();
    FileUtil.copy(local, new Path("nn1"), local, new Path("nn2"), false, confs.get(0));
    NameNode.createNameNode(new String[0], confs.get(0));
    NameNode active = NameNode.createNameNode(new String[0], confs.get(1));
    active.getRpcServer().transitionToActive(new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER));
    return active;
  }

  static ResourceManager startResourceManager() throws Exception {
    ResourceManager manager = new ResourceManager();
    manager.init(new YarnConfiguration());
    manager.start();
    manager.getRMContext().getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance("ssd", false)));
    return manager;
  }

  static void makeFolders(NameNode active, boolean withZones) throws Exception {
    Configuration conf = new HdfsConfiguration();
    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(conf);
    FsPermission shared = new FsPermission((short) 01777);
    FileSystem.mkdirs(fs, new Path("/user"), shared);
    FileSystem.mkdirs(fs, new Path("/tmp"), shared);
    if (withZones) {
      FileSystem.mkdirs(fs, new Path("/erasure-coded"), shared);
      fs.setErasureCodingPolicy(new Path("/erasure-coded"), "RS-6-3-1024k");
      KeyProvider keys = active.getNamesystem().getProvider();
      keys.createKey("zone", KeyProvider.options(conf));
      keys.flush();
      FileSystem.mkdirs(fs, new Path("/encrypted"), shared);
      fs.createEncryptionZone(new Path("/encrypted"), "zone");
    }
  }
}
