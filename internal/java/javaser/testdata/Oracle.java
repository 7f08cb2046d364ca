import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.TimeUnit;

/** Java's own answers for the tests of package javaser. */
public class Oracle {
  static class Sample implements Serializable {
    boolean flag;
    int number;
    String text;
    Object items;
    transient long skipped;
  }

  static class Kinds extends Sample {
    byte b = -2;
    char c = 'é';
    short s = -3;
    long j = 1L << 40;
    float f = 1.5f;
    double d = -0.25;
    int[] ints = {1, -1};
    TimeUnit unit = TimeUnit.SECONDS;
    Class<?> type = String.class;
    List<String> list = new ArrayList<>(List.of("x"));
    Object self = this;
  }

  /** Reads in.ser and writes out.ser, then prints the serialVersionUID of each class named. */
  public static void main(String[] args) throws Exception {
    Kinds kinds = new Kinds();
    try (ObjectInputStream in = new ObjectInputStream(Files.newInputStream(Path.of("in.ser")))) {
      kinds.items = in.readObject();
    }
    try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(Path.of("out.ser")))) {
      out.writeObject(kinds);
    }
    for (String name : args) {
      ObjectStreamClass described = ObjectStreamClass.lookup(Class.forName(name));
      if (described != null) {
        System.out.println(name + " " + Long.toHexString(described.getSerialVersionUID()));
      }
    }
  }
}
