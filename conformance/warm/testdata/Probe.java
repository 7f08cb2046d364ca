import java.net.URL;
import java.util.Collections;

/**
 * Prints where each resource in its arguments is found, in order. The arguments "fail" and "hang"
 * make it do that.
 */
public class Probe {
  public static void main(String[] args) throws Exception {
    for (String name : args) {
      if (name.equals("fail")) {
        System.exit(7);
      } else if (name.equals("hang")) {
        System.out.println("hanging");
        Thread.sleep(Long.MAX_VALUE);
      }
      for (URL url : Collections.list(ClassLoader.getSystemResources(name))) {
        System.out.println(name + " " + url);
      }
    }
    System.out.println("stdin " + new String(System.in.readAllBytes()));
  }
}
