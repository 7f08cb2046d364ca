import java.lang.management.ManagementFactory;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A driver that records how it was started, and ends when a test tells it how. */
public class Probe {
  public static void main(String[] args) throws Exception {
    List<String> facts = new ArrayList<>();
    for (int i = 0; i < args.length; i++) {
      facts.add("argument " + i + "=" + args[i]);
    }
    ManagementFactory.getRuntimeMXBean().getInputArguments().forEach(option -> facts.add("option " + option));
    System.getProperties().forEach((key, value) -> facts.add("property " + key + "=" + value));
    System.getenv().forEach((name, value) -> facts.add("variable " + name + "=" + value));
    facts.replaceAll(fact -> URLEncoder.encode(fact, StandardCharsets.UTF_8));
    Files.move(Files.write(Path.of("facts.part"), facts), Path.of("facts"));

    System.out.println("probe is waiting");
    Path exit = Path.of("exit");
    while (!Files.exists(exit) || Files.size(exit) == 0) {
      Thread.sleep(100);
    }
    for (int i = 0; i < 20000; i++) {
      System.out.println("line " + i + " é😀 of a log that takes several requests");
    }
    System.err.print("last words");
    // On some releases a shutdown hook would log after the half line.
    Runtime.getRuntime().halt(Integer.parseInt(Files.readString(exit)));
  }
}
