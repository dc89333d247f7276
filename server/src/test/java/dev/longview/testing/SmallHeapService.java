package dev.longview.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.cli.Main;
import dev.longview.interop.TestEnvironment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Runs {@code run} in a child process that exits on an OutOfMemoryError, as it does under the
 * launcher.
 */
public final class SmallHeapService implements AutoCloseable {
  private static final Pattern LINK_PATTERN = Pattern.compile("(http://\\S+/)#token=(\\w+)");

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Path logFile;
  private final Process process;
  private final MatchResult link;

  /** Starts in {@code directory}, and waits until the service has printed its link. */
  public SmallHeapService(Path directory, int heapMegabytes) throws IOException {
    logFile = Files.createTempFile(directory, "service", ".log");
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heapMegabytes + "m",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-Djava.io.tmpdir=" + Files.createTempDirectory(directory, "tmp"),
                "-Dlongview.interactive=true",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "run",
                "--port=0")
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(logFile.toFile())
            .start();
    try {
      TestEnvironment.await()
          .failFast(this::assertAlive)
          .until(() -> LINK_PATTERN.matcher(readLog()).find());
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
    link = LINK_PATTERN.matcher(readLog()).results().findFirst().orElseThrow();
  }

  public void assertAlive() {
    assertThat(process.isAlive()).as("The service is alive. Its log:%n%s", readLog()).isTrue();
  }

  public CompletableFuture<HttpResponse<String>> post(String path, String body) {
    return send(createRequest(path).POST(HttpRequest.BodyPublishers.ofString(body)));
  }

  /** Returns the result as CSV, or the error. */
  public String runQuery(String sql) {
    return post("api/sql?format=csv", sql).join().body();
  }

  public String get(String path) {
    return send(createRequest(path)).join().body();
  }

  private HttpRequest.Builder createRequest(String path) {
    return HttpRequest.newBuilder(URI.create(link.group(1) + path))
        .header("Authorization", "Bearer " + link.group(2));
  }

  private CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  private String readLog() {
    try {
      return Files.readString(logFile);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    http.shutdownNow();
    process.destroyForcibly().onExit().join();
  }
}
