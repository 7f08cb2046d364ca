package firesteel;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;

/**
 * What the caller sends: SparkSubmit's arguments, the environment as NAME=VALUE, and whether
 * stdout and stderr are one file.
 */
record Job(String[] args, List<byte[]> variables, boolean merged) {
  /** Waits for the job, and ends the JVM if the keeper gives up on one. */
  static Job read() throws Exception {
    DataInputStream in = new DataInputStream(new BufferedInputStream(Streams.input(Streams.CALLER)));
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding"));
    try {
      String[] args = readList(in).stream().map(word -> new String(word, charset)).toArray(String[]::new);
      return new Job(args, readList(in), in.readBoolean());
    } catch (EOFException noJob) {
      System.exit(0);
      throw noJob;
    }
  }

  private static List<byte[]> readList(DataInputStream in) throws IOException {
    List<byte[]> list = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      byte[] word = new byte[in.readInt()];
      in.readFully(word);
      list.add(word);
    }
    return list;
  }
}
