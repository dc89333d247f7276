package dev.longview.server.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.http.StreamingPost;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs a command in the service, and relays its standard streams and exit status to this process.
 */
public final class ServiceClient {
  public static final String COMMANDS_PATH = "/owner/commands";
  public static final String INPUTS_PATH = "/owner/inputs/";
  public static final String LINKS_PATH = "/owner/links";

  private static final Pattern FILE_DESCRIPTOR_PATH =
      Pattern.compile("(--[a-z-]+=)?/(?:dev/(stdin|stdout|stderr)|(?:dev|proc/self)/fd/(\\d+))");
  private static final List<String> STANDARD_STREAMS = List.of("stdin", "stdout", "stderr");

  private final ServiceAddress service;

  public ServiceClient(ServiceAddress service) {
    this.service = service;
  }

  /**
   * Runs {@code invocation}, and returns its exit status. {@code in} is read only if the command
   * reads its standard input.
   */
  public int run(Invocation invocation, InputStream in, PrintStream out, PrintStream err) {
    try {
      HttpURLConnection request = openPostRequest(COMMANDS_PATH);
      invocation.write(request.getOutputStream());
      try (DataInputStream frames = new DataInputStream(openResponseBody(request))) {
        return relayFrames(frames, in, out, err);
      }
    } catch (IOException e) {
      throw createConnectionLostException(e);
    }
  }

  /** Returns a new link that signs a browser in. */
  public String createSignInLink() {
    try (InputStream link = openResponseBody(openPostRequest(LINKS_PATH))) {
      return new String(link.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw createConnectionLostException(e);
    }
  }

  /**
   * Rewrites a path such as {@code /dev/stdin} to {@code /proc/PID/fd/N}, because the service would
   * resolve it to its own descriptor.
   */
  public static String resolveDescriptorPath(String argument) {
    Matcher matcher = FILE_DESCRIPTOR_PATH.matcher(argument);
    if (!matcher.matches()) {
      return argument;
    }
    Path descriptorDirectory = Path.of("/proc", Long.toString(ProcessHandle.current().pid()), "fd");
    if (!Files.isDirectory(descriptorDirectory)) {
      throw new InvalidInputException(
          "On this system the running service can't open " + argument + ". Name a file instead.");
    }
    String descriptorNumber =
        matcher.group(2) == null
            ? matcher.group(3)
            : Integer.toString(STANDARD_STREAMS.indexOf(matcher.group(2)));
    return Objects.requireNonNullElse(matcher.group(1), "")
        + descriptorDirectory.resolve(descriptorNumber);
  }

  private int relayFrames(DataInputStream frames, InputStream in, PrintStream out, PrintStream err)
      throws IOException {
    while (true) {
      int frameType = frames.readUnsignedByte();
      byte[] bytes = new byte[frames.readInt()];
      frames.readFully(bytes);
      switch (frameType) {
        case FrameWriter.STDOUT -> {
          out.write(bytes);
          if (out.checkError()) {
            throw new LongviewException("The output was closed or full before the result's end.");
          }
        }
        case FrameWriter.STDERR -> err.write(bytes);
        case FrameWriter.STDIN_REQUEST ->
            startInputUpload(in, openPostRequest(INPUTS_PATH + new String(bytes, UTF_8)));
        case FrameWriter.EXIT -> {
          return bytes[0];
        }
        default -> throw new IOException("Unknown frame " + frameType);
      }
    }
  }

  private static void startInputUpload(InputStream in, HttpURLConnection request) {
    Thread.ofPlatform().daemon().name("longview-input").start(() -> uploadInput(in, request));
  }

  private static void uploadInput(InputStream in, HttpURLConnection request) {
    try {
      OutputStream body = request.getOutputStream();
      byte[] buffer = new byte[1 << 16];
      for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
        body.write(buffer, 0, length);
        body.flush();
      }
      body.close();
      request.getResponseCode();
    } catch (IOException e) {
      // Without the final chunk, the service treats the input as truncated, and the command reports
      // that.
      request.disconnect();
    }
  }

  private HttpURLConnection openPostRequest(String path) throws IOException {
    return StreamingPost.openChunkedWithoutProxy(
        service.url().resolve(path),
        Map.of(
            "Authorization",
            "Bearer " + service.ownerToken(),
            "Content-Type",
            "application/octet-stream",
            "Accept",
            "text/plain"));
  }

  private static InputStream openResponseBody(HttpURLConnection request) throws IOException {
    request.getOutputStream().close();
    if (request.getResponseCode() == HttpURLConnection.HTTP_OK) {
      return request.getInputStream();
    }
    try (InputStream errorBody = request.getErrorStream()) {
      throw new LongviewException(
          errorBody == null
              ? "The service refused the command."
              : new String(errorBody.readAllBytes(), UTF_8));
    }
  }

  private LongviewException createConnectionLostException(IOException cause) {
    return new LongviewException(
        "Lost the service at %s. Run the command again to finish it.".formatted(service.url()),
        cause);
  }
}
