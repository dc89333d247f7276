package dev.longview.server.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A command line, with the context of the client process that issued it.
 *
 * @param user the calling user, for the audit log
 */
public record Invocation(
    List<String> arguments,
    Path workingDirectory,
    Map<String, String> environment,
    boolean interactive,
    String user) {

  public static Invocation read(InputStream stream) throws IOException {
    DataInputStream in = new DataInputStream(stream);
    List<String> arguments = new ArrayList<>();
    for (int remainingCount = in.readInt(); remainingCount > 0; remainingCount--) {
      arguments.add(readText(in));
    }
    Map<String, String> environment = new HashMap<>();
    for (int remainingCount = in.readInt(); remainingCount > 0; remainingCount--) {
      environment.put(readText(in), readText(in));
    }
    return new Invocation(
        arguments, Path.of(readText(in)), environment, in.readBoolean(), readText(in));
  }

  void write(OutputStream stream) throws IOException {
    DataOutputStream out = new DataOutputStream(stream);
    out.writeInt(arguments.size());
    for (String argument : arguments) {
      writeText(out, argument);
    }
    out.writeInt(environment.size());
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      writeText(out, variable.getKey());
      writeText(out, variable.getValue());
    }
    writeText(out, workingDirectory.toString());
    out.writeBoolean(interactive);
    writeText(out, user);
  }

  // A query can exceed the length limit of writeUTF.
  private static void writeText(DataOutputStream out, String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static String readText(DataInputStream in) throws IOException {
    return new String(in.readNBytes(in.readInt()), UTF_8);
  }
}
