package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.Fingerprint;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.common.errors.LongviewException;
import dev.longview.embedded.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@code longview run} process that is ready for commands and API calls. */
final class ServiceProcess implements AutoCloseable {
  /** Computes the fingerprint of a response body. */
  interface ResponseReader {
    Fingerprint readResponse(Path file) throws IOException;
  }

  private static final int HTTP_OK = 200;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port = Ports.findFree();
  private final String token;
  private final Path downloadFile;
  private final ChildProcess process;

  ServiceProcess(LongviewStore longview, String token) throws Exception {
    this.token = token;
    downloadFile = longview.getWorkingDirectory().resolve("download.csv");
    process = longview.startTimedCommand("run", "--port", Integer.toString(port));
    process.waitUntil(this::isReady);
  }

  /**
   * Times a call that requests CSV, and computes the fingerprint of its {@code comparedColumns}.
   */
  Sample callApi(String route, @Nullable String body, List<String> comparedColumns)
      throws IOException, InterruptedException {
    return timeRequest(
        route, body, file -> CsvFingerprints.computeFingerprint(file, comparedColumns));
  }

  /**
   * Times an API call until its response is written to a file.
   *
   * @param route the path after {@code /api/}
   * @param body the request body, or null for a GET
   */
  Sample timeRequest(String route, @Nullable String body, ResponseReader responseReader)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        createRequest("/api/" + route).header("Authorization", "Bearer " + token);
    if (body != null) {
      request.POST(BodyPublishers.ofString(body));
    }
    try {
      long startNanos = System.nanoTime();
      int status = http.send(request.build(), BodyHandlers.ofFile(downloadFile)).statusCode();
      Sample sample = Sample.since(startNanos);
      if (status != HTTP_OK) {
        throw new LongviewException(
            "/api/%s returned HTTP status %d: %s"
                .formatted(route, status, Files.readString(downloadFile)));
      }
      return sample.withResult(responseReader.readResponse(downloadFile));
    } finally {
      Files.deleteIfExists(downloadFile);
    }
  }

  private boolean isReady() throws InterruptedException {
    try {
      return http.send(createRequest("/health/ready").build(), BodyHandlers.discarding())
              .statusCode()
          == HTTP_OK;
    } catch (IOException notListeningYet) {
      return false;
    }
  }

  private HttpRequest.Builder createRequest(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
  }

  @Override
  public void close() {
    process.stop();
  }
}
