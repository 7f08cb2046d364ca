import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.security.Credentials;

/** Prints a line for each argument, which is a verb and a path: what Hadoop's client makes of it. */
public class FileSystemOracle {
  public static void main(String[] args) {
    for (String question : args) {
      String[] words = question.split(" ", 2);
      try {
        System.out.println(String.join(" ", new TreeSet<>(answer(words[0], new Path(words[1])))));
      } catch (Exception e) {
        e.printStackTrace();
        System.out.println("error");
      }
    }
    System.exit(0);
  }

  static List<String> answer(String verb, Path path) throws Exception {
    Configuration conf = new HdfsConfiguration();
    FileSystem fs = path.getFileSystem(conf);
    List<String> words = new ArrayList<>();
    switch (verb) {
      case "home" -> words.add(fs.getHomeDirectory().toString());
      case "resolve" -> words.add(FileContext.getFileContext(fs.getUri(), conf).resolvePath(fs.makeQualified(path)).toString());
      case "glob" -> {
        FileStatus[] matches = fs.globStatus(path);
        for (FileStatus match : matches == null ? new FileStatus[0] : matches) {
          words.add(match.getPath().toString());
        }
      }
      case "tokens" -> {
        Credentials credentials = new Credentials();
        fs.addDelegationTokens("hadoop", credentials);
        credentials.getTokenMap().forEach((alias, token) -> words.add(alias + "|" + token.getKind() + "|" + token.getService()));
        credentials.getSecretKeyMap().forEach((alias, secret) -> words.add(alias + "=" + new String(secret)));
      }
      default -> throw new IllegalArgumentException(verb);
    }
    return words;
  }
}
