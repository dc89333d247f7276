package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.Fingerprint;
import it.unimi.dsi.fastutil.HashCommon;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Computes fingerprints of query results in CSV. No compared cell, and no cell before one, may
 * contain a comma.
 */
final class CsvFingerprints {
  private CsvFingerprints() {}

  /**
   * Computes the fingerprint of the named {@code columns} of a file with a header, or of complete
   * lines if {@code columns} is empty.
   */
  static Fingerprint computeFingerprint(Path file, List<String> columns) throws IOException {
    try (BufferedReader reader = Files.newBufferedReader(file)) {
      List<String> header = List.of(Objects.toString(reader.readLine(), "").split(",", -1));
      return sumLineHashes(reader.lines(), columns.stream().mapToInt(header::indexOf).toArray());
    }
  }

  /**
   * Computes the fingerprint of the first {@code columns} columns of {@code lines}, which have no
   * header.
   */
  static Fingerprint computeFingerprint(List<String> lines, int columns) {
    return sumLineHashes(lines.stream(), IntStream.range(0, columns).toArray());
  }

  private static Fingerprint sumLineHashes(Stream<String> lines, int[] columnIndexes) {
    return lines
        .map(line -> new Fingerprint(1, HashCommon.murmurHash3(hashLine(line, columnIndexes))))
        .reduce(Fingerprint.EMPTY, Fingerprint::plus);
  }

  private static long hashLine(String line, int[] columnIndexes) {
    if (columnIndexes.length == 0) {
      return line.hashCode();
    }
    String[] cells = line.split(",", -1);
    return IntStream.of(columnIndexes).mapToObj(column -> cells[column]).toList().hashCode();
  }
}
