package firesteel;

import java.io.IOException;
import java.net.URL;
import java.util.Enumeration;
import java.util.Objects;

/**
 * The warm-up's context class loader. It stands for that of the main thread, so a library that
 * keeps it in a static field finds the job's jars later, as it would after a cold start.
 */
final class JobClassLoader extends ClassLoader {
  private final Thread main;

  JobClassLoader(Thread main) {
    this.main = main;
  }

  /** Avoids a circle, should the job have put this very loader beneath its own. */
  private ClassLoader jobs() {
    for (ClassLoader loader = main.getContextClassLoader(); loader != null; loader = loader.getParent()) {
      if (loader == this) {
        return getParent();
      }
    }
    return Objects.requireNonNullElse(main.getContextClassLoader(), getParent());
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    return Class.forName(name, false, jobs());
  }

  @Override
  public URL getResource(String name) {
    return jobs().getResource(name);
  }

  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    return jobs().getResources(name);
  }
}
