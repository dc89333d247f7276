package dev.longview.service.query.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.testing.Exports;
import dev.longview.testing.SmallHeapService;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A query that allocates too much memory fails without affecting the service or other queries. */
@Tag("slow")
class QueryMemoryTest {
  private static SmallHeapService service;

  @BeforeAll
  static void startService(@TempDir Path directory) throws IOException {
    service = new SmallHeapService(directory, 512);
  }

  @AfterAll
  static void stopService() {
    service.close();
  }

  static Stream<String> listOversizedQueries() {
    return Stream.of(
        "SELECT repeat('x', 400000000)",
        "SELECT repeat('x', 500000 + range) FROM range(2048)",
        "SELECT {'numbers': range(20000000)}",
        "SELECT max(length(repeat('x', 1500000 + range))) FROM range(2048)");
  }

  @ParameterizedTest
  @MethodSource("listOversizedQueries")
  void failsOversizedQueryAndKeepsServiceRunning(String sql) {
    assertThat(service.runQuery(sql)).contains("needs more memory");
    assertThat(service.runQuery("SELECT 42 AS n")).isEqualTo("n\n42\n");
  }

  @Test
  void truncatesOversizedErrorMessage() {
    assertThat(service.runQuery("SELECT error(repeat('x', 20000000))"))
        .contains("xxxx")
        .hasSizeLessThan(3000);
  }

  @Test
  void failsOnlyQueryWithOversizedSyntaxTree() {
    String sql =
        "SELECT " + "CASE ".repeat(18) + "1" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END".repeat(18);

    assertThat(service.runQuery(sql)).containsAnyOf("needs more memory", "too long");
    assertThat(service.runQuery("SELECT 42 AS n")).isEqualTo("n\n42\n");
  }

  @Test
  void completesLoadDuringConcurrentMemoryIntensiveQueries() {
    List<CompletableFuture<HttpResponse<String>>> queries =
        Stream.of(
                "SELECT len(list(range)) FROM range(1e10::BIGINT)",
                "SELECT median(range) FROM range(1e10::BIGINT)",
                "SELECT median(range + 1) FROM range(1e10::BIGINT)")
            .map(sql -> service.post("api/sql", sql))
            .toList();

    int loadCount = 0;
    while (loadCount == 0 || !queries.stream().allMatch(CompletableFuture::isDone)) {
      HttpResponse<String> load =
          service.post("api/loads?name=Sent.csv", Exports.of(++loadCount, 1000)).join();
      assertThat(load.statusCode()).as(load.body()).isEqualTo(200);
    }

    queries.forEach(query -> assertThat(query.join().body()).contains("needs more memory"));
    assertThat(service.runQuery("SELECT count(*) AS n FROM sent"))
        .isEqualTo("n\n" + 1000 * loadCount + "\n");
  }
}
