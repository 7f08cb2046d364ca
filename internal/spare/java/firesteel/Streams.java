package firesteel;

import static firesteel.Reflect.call;
import static firesteel.Reflect.get;
import static firesteel.Reflect.set;
import static firesteel.Reflect.type;

import java.io.BufferedInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;

/**
 * The standard streams. They are the job's pipes from the start, so that what the JVM prints
 * ahead of main reaches the job. During the warm-up they point to a log.
 */
final class Streams {
  /** The descriptors of the two sockets that the keeper provides. */
  static final int KEEPER = 3, CALLER = 4;

  /** The messages to the caller. */
  private static final int STARTED = 's', WANTS_INPUT = 'i';

  /** The JDK's only class that exposes dup2. */
  private final Class<?> posix = type("sun.nio.ch.InheritedChannel");

  private final Object stdout = call(posix, "dup", 1), stderr = call(posix, "dup", 2);

  Streams(Path log) throws Exception {
    try (FileOutputStream file = new FileOutputStream(log.toFile())) {
      call(posix, "dup2", get(file.getFD(), "fd"), 1);
      call(posix, "dup2", get(file.getFD(), "fd"), 2);
    }
  }

  /** Gives the streams to the job, and tells the caller that there is no way back to a cold start. */
  void attach(boolean merged) throws Exception {
    OutputStream caller = output(CALLER);
    System.setIn(new BufferedInputStream(new InputOnDemand(caller)));
    call(posix, "dup2", stdout, 1);
    call(posix, "dup2", merged ? stdout : stderr, 2);
    call(posix, "close0", stdout);
    call(posix, "close0", stderr);
    caller.write(STARTED);
  }

  static InputStream input(int number) throws Exception {
    return new FileInputStream(descriptor(number));
  }

  static OutputStream output(int number) throws Exception {
    return new FileOutputStream(descriptor(number));
  }

  private static FileDescriptor descriptor(int number) throws Exception {
    FileDescriptor descriptor = new FileDescriptor();
    set(descriptor, "fd", number);
    return descriptor;
  }

  /** Most jobs never read stdin, and must leave it to the next command of a script. */
  private static final class InputOnDemand extends FilterInputStream {
    private OutputStream caller;

    InputOnDemand(OutputStream caller) {
      super(new FileInputStream(FileDescriptor.in));
      this.caller = caller;
    }

    private synchronized InputStream demand() throws IOException {
      if (caller != null) {
        caller.write(WANTS_INPUT);
        caller = null;
      }
      return in;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      return demand().read(buffer, offset, length);
    }

    @Override
    public long skip(long count) throws IOException {
      return Math.max(0, demand().read(new byte[(int) Math.min(count, 8192)]));
    }

    @Override
    public int available() throws IOException {
      return demand().available();
    }
  }
}
