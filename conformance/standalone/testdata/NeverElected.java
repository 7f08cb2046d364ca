import org.apache.spark.SparkConf;
import org.apache.spark.deploy.master.*;
import org.apache.spark.serializer.Serializer;

/** A recovery mode that keeps a real master on standby without ZooKeeper. */
public class NeverElected extends StandaloneRecoveryModeFactory {
  public NeverElected(SparkConf conf, Serializer serializer) {
    super(conf, serializer);
  }

  @Override
  public PersistenceEngine createPersistenceEngine() {
    return new BlackHolePersistenceEngine();
  }

  @Override
  public LeaderElectionAgent createLeaderElectionAgent(LeaderElectable master) {
    return new LeaderElectionAgent() {
      @Override
      public LeaderElectable masterInstance() {
        return master;
      }

      @Override
      public void stop() {}
    };
  }
}
