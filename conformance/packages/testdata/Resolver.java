import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Resolves packages with Spark's own code. Each line of the input has
 * packages, exclusions, repositories, a home folder and perhaps a settings file, with tabs between.
 * Each line of the output is "jars" and the paths, or "error" and a message.
 */
public class Resolver {
  public static void main(String[] args) throws Exception {
    PrintStream out = System.out;
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    System.setErr(System.out);
    Method resolve = Arrays.stream(Class.forName("org.apache.spark.util.DependencyUtils").getMethods())
        .filter(m -> m.getName().equals("resolveMavenDependencies") && m.getParameterCount() == 6)
        .findFirst().orElseThrow();
    Object none = Class.forName("scala.None$").getField("MODULE$").get(null);
    Constructor<?> some = Class.forName("scala.Some").getConstructor(Object.class);
    Method join = Class.forName("scala.collection.Seq").getMethod("mkString", String.class);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String[] fields = line.split("\t");
      System.setProperty("user.home", fields[3]);
      Object settings = fields.length > 4 ? some.newInstance(fields[4]) : none;
      try {
        Object jars = resolve.invoke(null, true, fields[1], fields[0], fields[2], null, settings);
        out.println("jars " + join.invoke(jars, ","));
      } catch (InvocationTargetException e) {
        out.println("error " + e.getCause().toString().replace('\n', ' '));
      }
    }
  }
}
