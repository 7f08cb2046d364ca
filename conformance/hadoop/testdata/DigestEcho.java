import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.sasl.AuthorizeCallback;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslServer;

/**
 * The JDK's DIGEST-MD5 server, at a port on loopback. Everybody's password is "secret". After the
 * login it sends each message back. Every message goes with its length.
 */
public class DigestEcho {
  public static void main(String[] args) throws IOException {
    ServerSocket listener = new ServerSocket(Integer.parseInt(args[0]), 50, InetAddress.getLoopbackAddress());
    System.out.println("listening");
    while (true) {
      try (Socket socket = listener.accept()) {
        socket.setTcpNoDelay(true);
        serve(new DataInputStream(socket.getInputStream()), new DataOutputStream(socket.getOutputStream()));
      } catch (IOException e) {
        System.out.println(e);
      }
    }
  }

  static void serve(DataInputStream in, DataOutputStream out) throws IOException {
    SaslServer server = Sasl.createSaslServer("DIGEST-MD5", "hdfs", "0", Map.of(Sasl.QOP, "auth,auth-int,auth-conf"), DigestEcho::answer);
    write(out, server.evaluateResponse(new byte[0]));
    write(out, server.evaluateResponse(in.readNBytes(in.readInt())));
    while (true) {
      byte[] token = in.readNBytes(in.readInt());
      byte[] message = server.unwrap(token, 0, token.length);
      if (message.length == 0) {
        throw new IOException("a token was discarded");
      }
      write(out, server.wrap(message, 0, message.length));
    }
  }

  static void write(DataOutputStream out, byte[] message) throws IOException {
    out.writeInt(message.length);
    out.write(message);
  }

  static void answer(Callback[] callbacks) {
    for (Callback callback : callbacks) {
      if (callback instanceof PasswordCallback password) {
        password.setPassword("secret".toCharArray());
      } else if (callback instanceof AuthorizeCallback authorize) {
        authorize.setAuthorized(true);
      }
    }
  }
}
