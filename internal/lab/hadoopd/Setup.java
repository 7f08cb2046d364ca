import java.util.List;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.yarn.api.records.NodeLabel;

/** The steps that make a cluster ready. Each runs inside the server that it concerns. */
public class Setup extends Configured implements Tool {
  private static final FsPermission SHARED = new FsPermission((short) 01777);

  @Override
  public int run(String[] args) throws Exception {
    switch (args[0]) {
      case "await-datanodes" -> awaitDataNodes(Integer.parseInt(args[1]));
      case "await-namenode" -> {
        while (!Daemon.dataNode.isDatanodeFullyStarted(true)) {
          Thread.sleep(20);
        }
      }
      case "await-nodemanager" -> {
        while (Daemon.resourceManager.getResourceScheduler().getNumClusterNodes() == 0) {
          Thread.sleep(20);
        }
      }
      case "folders" -> {
        FileSystem fs = FileSystem.get(getConf());
        for (String folder : List.of("/user", "/tmp", "/app-logs")) {
          FileSystem.mkdirs(fs, new Path(folder), SHARED);
        }
      }
      case "zones" -> makeZones((DistributedFileSystem) FileSystem.get(getConf()));
      case "labels" -> Daemon.resourceManager.getRMContext().getNodeLabelManager()
          .addToCluserNodeLabels(List.of(NodeLabel.newInstance("ssd", false)));
      default -> throw new IllegalArgumentException(args[0]);
    }
    return 0;
  }

  /** A DataNode takes blocks once a heartbeat has told of its room. */
  private static void awaitDataNodes(int count) throws Exception {
    var nodes = Daemon.nameNode.getNamesystem().getBlockManager().getDatanodeManager();
    while (Daemon.nameNode.isInSafeMode()
        || nodes.getDatanodeListForReport(DatanodeReportType.LIVE).stream().filter(node -> node.getRemaining() > 0).count() < count) {
      Thread.sleep(20);
    }
  }

  private void makeZones(DistributedFileSystem fs) throws Exception {
    FileSystem.mkdirs(fs, new Path("/erasure-coded"), SHARED);
    fs.enableErasureCodingPolicy("XOR-2-1-1024k");
    fs.setErasureCodingPolicy(new Path("/erasure-coded"), "XOR-2-1-1024k");
    KeyProvider keys = Daemon.nameNode.getNamesystem().getProvider();
    keys.createKey("zone", KeyProvider.options(getConf()));
    keys.flush();
    FileSystem.mkdirs(fs, new Path("/encrypted"), SHARED);
    fs.createEncryptionZone(new Path("/encrypted"), "zone");
  }
}
