import java.util.TreeSet;

/** Prints what an application gets: Spark's settings, and the jars that hold a marker file. */
public class Settings {
  public static void main(String[] args) throws Exception {
    for (String name : new TreeSet<>(System.getProperties().stringPropertyNames())) {
      if (name.startsWith("spark.") && !name.equals("spark.app.submitTime")) {
        System.out.println("app: " + name + "=" + System.getProperty(name));
      }
    }
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    loader.getResources("marker.txt").asIterator().forEachRemaining(url -> System.out.println("app: " + url));
  }
}
