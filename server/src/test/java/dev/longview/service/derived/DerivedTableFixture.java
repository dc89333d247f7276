package dev.longview.service.derived;

import dev.longview.service.Progress;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Loads CSV text into one history, and reads its tables as lines. */
record DerivedTableFixture(TestHistory history, Path directory) {
  TestHistory.Result loadCsv(String table, String csv, String... options) {
    try {
      Path file = Files.writeString(Files.createTempFile(directory, "rows", ".csv"), csv);
      return history.run(
          Stream.concat(Stream.of("load", file.toString(), "--table", table), Stream.of(options))
              .toArray(String[]::new));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the rows of {@code query} as CSV lines. */
  List<String> queryLines(String query) {
    return history.run("sql", query, "--format=csv").expectStatus(0).out().lines().skip(1).toList();
  }

  RefreshResult refreshTables(String... tables) {
    return getService().refresh(List.of(tables), Progress.NONE).value();
  }

  DerivedTableService getService() {
    return history.getLongview().getDerivedTableService();
  }

  DerivedTableStatus getStatus(String table) {
    return getService().listTables().value().stream()
        .filter(status -> status.table().equals(table))
        .findFirst()
        .orElseThrow();
  }

  /** Reads the reason from the read model, as a delivery does. */
  Optional<String> findBlockingReason(String table) {
    return RefreshStates.findBlockingReason(
        history.getRuntime().getReadModel().getMetadataStore(), table);
  }
}
