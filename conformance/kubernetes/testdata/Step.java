import org.apache.spark.deploy.k8s.SparkPod;
import org.apache.spark.deploy.k8s.features.KubernetesFeatureConfigStep;

/** A site's own feature step, which only a JVM can run. */
public class Step implements KubernetesFeatureConfigStep {
  @Override
  public SparkPod configurePod(SparkPod pod) {
    pod.pod().getMetadata().getLabels().put("step", "ran");
    return pod;
  }
}
