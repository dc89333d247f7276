package dev.longview.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.config.Secrets;
import dev.longview.service.Progress;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the routes that verify, rebuild and back up a history, and those that manage its keys. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MaintenanceRoutesTest {
  private static final String READ_ONLY_TOKEN = "a-token-with-only-the-read-role";
  private static final String CONFIG =
      """
      backup: {directory: "%s"}
      service: {tokens: {reports: {sha256: "%s"}}}
      tables:
        claims: {columns: {id: string, diagnosis: string}, identity: [id], secure: [diagnosis]}
      """;

  private Path directory;
  private Path backupDirectory;
  private TestHistory history;
  private RunningService service;

  @BeforeAll
  void startService(@TempDir Path tempDirectory) throws IOException {
    directory = tempDirectory;
    backupDirectory = Files.createDirectory(directory.resolve("backup disk")).resolve("backups");
    history =
        new TestHistory(
            directory, CONFIG.formatted(backupDirectory, Secrets.computeSha256(READ_ONLY_TOKEN)));
    history.load(
        List.of(history.createRow("claims").with("id", "c1").with("diagnosis", "influenza")));
    // With a recent backup, the service schedules none that could overlap a test.
    history.getLongview().getBackupService().createRotatedBackup(Progress.NONE);
    service = RunningService.start(history, directory);
  }

  @AfterAll
  void stopService() {
    service.close();
    history.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"verify", "rebuild", "backup", "keys/create", "keys/rotate"})
  void requiresWriteRole(String path) {
    assertThat(service.post("", "api/" + path, "").statusCode()).isEqualTo(401);
    assertThat(service.post(READ_ONLY_TOKEN, "api/" + path, "").statusCode()).isEqualTo(403);
  }

  @Test
  void verifiesRebuiltHistory() {
    assertThat(parseBody(post("rebuild", 200)).at("/rows/claims").asInt()).isEqualTo(1);

    HttpResponse<String> response = post("verify", 200);

    assertThat(response.headers().firstValue("Longview-Exit-Status")).contains("0");
    assertThat(parseBody(response).required("differences").asInt()).isZero();
    assertThat(parseBody(response).at("/rows/claims").asInt()).isEqualTo(1);
  }

  @Test
  void backsUpOnlyIntoConfiguredDirectory() throws IOException {
    long entryCount = countBackupDirectoryEntries();
    post("backup?confirm=true&directory=other", 400);
    post("backup", 400);

    HttpResponse<String> response = post("backup?confirm=true", 200);

    assertThat(parseBody(response).at("/rows/claims").asInt()).isEqualTo(1);
    assertThat(getMessages(response)).contains("claims", "<keyring>");
    assertThat(countBackupDirectoryEntries()).isEqualTo(entryCount + 1);
  }

  @Test
  void redactsPathsInErrorOfFailedBackup() throws IOException {
    Path unmounted = Files.move(backupDirectory, directory.resolve("unmounted"));
    try {
      assertThat(post("backup?confirm=true", 500).body())
          .contains("<backup.directory>/.longview-backups", "Mount its disk");
    } finally {
      Files.move(unmounted, backupDirectory);
    }
  }

  @Test
  void rotatesKeyWithoutChangingFingerprintAndAuditsCaller() {
    String fingerprint = parseBody(post("keys/create", 200)).required("fingerprint").asText();

    post("keys/rotate", 400);
    HttpResponse<String> rotation = post("keys/rotate?confirm=true", 200);

    assertThat(parseBody(rotation).required("reencrypted_rows").asInt()).isEqualTo(1);
    assertThat(getMessages(rotation)).contains("Replace your copies of <keyring>");
    assertThat(parseBody(post("keys/create", 200)).required("fingerprint").asText())
        .isEqualTo(fingerprint);
    String callerName =
        parseBody(service.get(service.getLinkToken(), "api/me")).required("name").asText();
    assertThat(parseBody(service.get(READ_ONLY_TOKEN, "api/audit")))
        .filteredOn(entry -> entry.required("action").asText().equals("rotate keys"))
        .extracting(entry -> entry.required("user").asText())
        .containsExactly(callerName);
  }

  /** Sends a request with the write role, and asserts that the response contains no server path. */
  private HttpResponse<String> post(String path, int expectedStatus) {
    HttpResponse<String> response = service.post(service.getLinkToken(), "api/" + path, "");
    assertThat(response.statusCode()).as(response.body()).isEqualTo(expectedStatus);
    assertThat(response.body() + getMessages(response)).doesNotContain(directory.toString());
    return response;
  }

  private long countBackupDirectoryEntries() throws IOException {
    try (Stream<Path> entries = Files.list(backupDirectory)) {
      return entries.count();
    }
  }

  private static String getMessages(HttpResponse<String> response) {
    return response.headers().firstValue("Longview-Messages").orElse("");
  }

  private static JsonNode parseBody(HttpResponse<String> response) {
    return Json.read(response.body(), JsonNode.class);
  }
}
