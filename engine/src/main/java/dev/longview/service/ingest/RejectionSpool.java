package dev.longview.service.ingest;

import static java.util.Objects.requireNonNull;

import dev.longview.common.json.Json;
import dev.longview.schema.table.Rejection;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Buffers a load's rejected rows on disk, as JSON lines, until the load is sent to Kafka or
 * discarded.
 */
final class RejectionSpool implements AutoCloseable {
  private final Path directory;
  private @Nullable Path file;
  private @Nullable BufferedWriter writer;

  RejectionSpool(Path directory) {
    this.directory = directory;
  }

  void add(Rejection rejection) {
    try {
      if (writer == null) {
        file = Files.createTempFile(directory, "rejected", null);
        writer = Files.newBufferedWriter(file);
      }
      writer.append(Json.write(rejection)).append('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void drain(Consumer<Rejection> action) {
    if (writer == null) {
      return;
    }
    try (BufferedReader lines = Files.newBufferedReader(requireNonNull(file))) {
      writer.flush();
      lines.lines().forEach(line -> action.accept(Json.read(line, Rejection.class)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    close();
  }

  @Override
  public void close() {
    if (writer == null) {
      return;
    }
    try {
      writer.close();
      writer = null;
      Files.delete(requireNonNull(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
