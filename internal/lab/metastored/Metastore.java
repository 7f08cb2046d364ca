import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.shims.ShimLoader;
import org.apache.hadoop.security.UserGroupInformation;

/** Runs a Hive metastore with the table default.people, from the site files on the class path, at a port. */
public class Metastore {
  public static void main(String[] args) throws Throwable {
    HiveConf conf = new HiveConf(HiveMetaStore.HMSHandler.class);
    UserGroupInformation.loginUserFromKeytab("hive/localhost", conf.get("hive.metastore.kerberos.keytab.file"));
    create(new HiveMetaStore.HMSHandler("lab", conf));
    HiveMetaStore.startMetaStore(Integer.parseInt(args[0]), ShimLoader.getHadoopThriftAuthBridge(), conf);
  }

  static void create(HiveMetaStore.HMSHandler handler) throws Exception {
    StorageDescriptor storage = new StorageDescriptor();
    storage.setCols(List.of(new FieldSchema("name", "string", null), new FieldSchema("age", "int", null)));
    storage.setInputFormat("org.apache.hadoop.mapred.TextInputFormat");
    storage.setOutputFormat("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat");
    storage.setSerdeInfo(new SerDeInfo("people", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", Map.of()));
    Table table = new Table();
    table.setDbName("default");
    table.setTableName("people");
    table.setTableType("MANAGED_TABLE");
    table.setOwner("hive");
    table.setSd(storage);
    table.setPartitionKeys(List.of());
    handler.create_table(table);
  }
}
