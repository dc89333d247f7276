package dev.longview.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.cli.command.LongviewCommand;
import dev.longview.cli.output.Terminal;
import dev.longview.interop.TestEnvironment;
import dev.longview.storage.kafka.KafkaClients;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs a server command, such as {@code run}, on a thread of this process and on a free port. */
public final class RunningService implements AutoCloseable {
  private static final Pattern LINK_PATTERN = Pattern.compile("(http://\\S+/)#token=(\\w+)");
  private static final HttpClient HTTP_CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private final FutureTask<Integer> exitStatus;
  private final Thread thread;

  /** Starts the command, and waits until it has printed its link. */
  public RunningService(Path directory, ToIntFunction<Terminal> command) {
    PrintStream outputStream = new PrintStream(output, true, UTF_8);
    Terminal terminal =
        new Terminal(
            InputStream.nullInputStream(),
            outputStream,
            outputStream,
            directory,
            Map.of(),
            true,
            "tester");
    exitStatus = new FutureTask<>(() -> command.applyAsInt(terminal));
    thread = new Thread(exitStatus, "service-under-test");
    thread.start();
    TestEnvironment.await()
        .until(() -> exitStatus.isDone() || LINK_PATTERN.matcher(getOutput()).find());
    assertThat(getOutput()).containsPattern(LINK_PATTERN);
  }

  public static RunningService start(TestHistory history, Path directory, String... options) {
    String[] arguments =
        Stream.concat(Stream.of("run", "--port", "0"), Stream.of(options)).toArray(String[]::new);
    return new RunningService(
        directory, terminal -> LongviewCommand.execute(terminal, history.getRuntime(), arguments));
  }

  public String getOutput() {
    return output.toString(UTF_8);
  }

  public String getLink() {
    return getLinkGroup(0);
  }

  public String getUrl() {
    return getLinkGroup(1);
  }

  public String getLinkToken() {
    return getLinkGroup(2);
  }

  public HttpResponse<String> get(String token, String path) {
    return send(createRequest(token, path));
  }

  public HttpResponse<String> post(String token, String path, String body) {
    return send(createRequest(token, path).POST(BodyPublishers.ofString(body)));
  }

  /** Creates a request for {@code path}. An empty {@code token} omits the Authorization header. */
  public HttpRequest.Builder createRequest(String token, String path) {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(getUrl() + path));
    return token.isEmpty() ? request : request.header("Authorization", "Bearer " + token);
  }

  public HttpResponse<String> send(HttpRequest.Builder request) {
    return HTTP_CLIENT.sendAsync(request.build(), BodyHandlers.ofString()).join();
  }

  /**
   * Returns the value of {@code series}, a metric name with its labels, or NaN if there is no such
   * series.
   */
  public double readMetric(String series) {
    return get("", "metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .findFirst()
        .orElse(Double.NaN);
  }

  public int awaitExit() {
    TestEnvironment.await().until(exitStatus::isDone);
    return KafkaClients.await(exitStatus);
  }

  private String getLinkGroup(int group) {
    return LINK_PATTERN.matcher(getOutput()).results().findFirst().orElseThrow().group(group);
  }

  @Override
  public void close() {
    thread.interrupt();
    awaitExit();
  }
}
