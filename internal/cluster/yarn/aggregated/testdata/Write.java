import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.logaggregation.AggregatedLogFormat.LogKey;
import org.apache.hadoop.yarn.logaggregation.AggregatedLogFormat.LogValue;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileController;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileControllerContext;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileControllerFactory;

/**
 * Has Hadoop aggregate the logs under LOGS/application_5_0001 into OUT/FORMAT-COMPRESSION, in each
 * format and compression. Arguments: LOGS OUT.
 */
public class Write {
  public static void main(String[] args) throws Exception {
    for (String format : List.of("TFile", "IFile")) {
      for (String compression : List.of("none", "gz")) {
        write(args[0], format, compression, Path.of(args[1], format + "-" + compression));
      }
    }
  }

  static void write(String logs, String format, String compression, Path out) throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    conf.set("fs.AbstractFileSystem.file.impl", "org.apache.hadoop.fs.local.RawLocalFs");
    conf.set("yarn.log-aggregation.file-formats", format);
    conf.set("yarn.log-aggregation.file-controller.IFile.class",
        "org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController");
    conf.set("yarn.nodemanager.log-aggregation.compression-type", compression);
    LogAggregationFileController writer = new LogAggregationFileControllerFactory(conf).getFileControllerForWrite();
    ApplicationId app = ApplicationId.newInstance(5, 1);
    Path file = Files.createTempDirectory("aggregated").resolve("node_1");
    LogAggregationFileControllerContext context = new LogAggregationFileControllerContext(
        new org.apache.hadoop.fs.Path(file.toUri()), new org.apache.hadoop.fs.Path(file.toUri() + ".tmp"), false, 0, app,
        Map.of(ApplicationAccessType.VIEW_APP, "alice"), NodeId.newInstance("node", 1), UserGroupInformation.createRemoteUser("alice"));
    writer.initializeWriter(context);
    for (Path folder : Files.list(Path.of(logs, app.toString())).sorted().toList()) {
      ContainerId container = ContainerId.fromString(folder.getFileName().toString());
      writer.write(new LogKey(container), new LogValue(List.of(logs), container, "alice"));
    }
    if (format.equals("IFile")) {
      writer.postWrite(context);
    }
    writer.closeWriter();
    Files.move(Files.exists(file) ? file : Path.of(file + ".tmp"), out, StandardCopyOption.REPLACE_EXISTING);
  }
}
