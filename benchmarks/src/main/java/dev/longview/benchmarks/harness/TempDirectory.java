package dev.longview.benchmarks.harness;

import dev.longview.runtime.DataDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A temporary directory that is deleted recursively when it is closed. */
public record TempDirectory(Path path) implements AutoCloseable {
  public Path resolve(String name) {
    return path.resolve(name);
  }

  /**
   * Returns the total size of the files under {@code directory}, excluding RocksDB's LOG, OPTIONS
   * and MANIFEST files.
   */
  public static long computeSizeBytes(Path directory) throws IOException {
    return computeSizeBytes(directory, "");
  }

  /**
   * Like {@link #computeSizeBytes(Path)}, but counts only the files whose relative path contains
   * {@code pathSubstring}.
   */
  public static long computeSizeBytes(Path directory, String pathSubstring) throws IOException {
    if (!Files.exists(directory)) {
      return 0;
    }
    try (Stream<Path> files = Files.walk(directory)) {
      return files
          .filter(Files::isRegularFile)
          .filter(file -> directory.relativize(file).toString().contains(pathSubstring))
          .filter(file -> !file.getFileName().toString().matches("(LOG|OPTIONS|MANIFEST).*"))
          .mapToLong(file -> file.toFile().length())
          .sum();
    }
  }

  @Override
  public void close() throws IOException {
    if (Files.exists(path)) {
      DataDirectory.deleteTree(path);
    }
  }
}
