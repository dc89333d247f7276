package dev.longview.faults;

import dev.longview.runtime.DataDirectory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Deletes or corrupts derived files in a data directory that no process has open. */
final class DataDirectoryDamage {
  private static final int SECTOR_BYTES = 4096;

  private DataDirectoryDamage() {}

  /** Deletes or corrupts the Streams state directory, with probability 5/6. */
  static void damageState(Path dataDirectory, Random random, Consumer<Fault> faultListener)
      throws IOException {
    Path stateDirectory = dataDirectory.resolve("state");
    int choice = random.nextInt(6);
    if (choice < 2 && deleteIfExists(stateDirectory)) {
      faultListener.accept(Fault.DELETE_STATE);
    } else if (choice >= 2
        && choice < 5
        && corruptRandomFile(stateDirectory, ".*\\.sst|MANIFEST.*|CURRENT", random)) {
      faultListener.accept(Fault.CORRUPT_STATE);
    }
  }

  /** Deletes or corrupts the read model, with probability 5/6. */
  static void damageReadModel(Path dataDirectory, Random random, Consumer<Fault> faultListener)
      throws IOException {
    Path readModelDirectory = dataDirectory.resolve("read-model");
    int choice = random.nextInt(6);
    if (choice < 2 && deleteIfExists(readModelDirectory)) {
      faultListener.accept(Fault.DELETE_READ_MODEL);
    } else if (choice >= 2
        && choice < 5
        && corruptRandomFile(readModelDirectory, "history\\.duckdb.*", random)) {
      faultListener.accept(Fault.CORRUPT_READ_MODEL);
    }
  }

  private static boolean deleteIfExists(Path directory) throws IOException {
    boolean existed = Files.exists(directory);
    DataDirectory.deleteTree(directory);
    return existed;
  }

  /**
   * Truncates one file whose name matches {@code namePattern}, or overwrites three sector-sized
   * ranges of it with random bytes. Returns false if there is no such file.
   */
  private static boolean corruptRandomFile(Path directory, String namePattern, Random random)
      throws IOException {
    if (!Files.exists(directory)) {
      return false;
    }
    List<Path> files;
    try (Stream<Path> paths = Files.walk(directory)) {
      files =
          paths
              .filter(file ->
                  file.getFileName().toString().matches(namePattern) && file.toFile().length() > 0)
              .sorted()
              .toList();
    }
    if (files.isEmpty()) {
      return false;
    }
    try (FileChannel file =
        FileChannel.open(files.get(random.nextInt(files.size())), StandardOpenOption.WRITE)) {
      long size = file.size();
      if (random.nextInt(3) == 0) {
        file.truncate(random.nextLong(size));
        return true;
      }
      for (int sector = 0; sector < 3; sector++) {
        long position = random.nextLong(size);
        byte[] randomBytes = new byte[(int) Math.min(SECTOR_BYTES, size - position)];
        random.nextBytes(randomBytes);
        file.write(ByteBuffer.wrap(randomBytes), position);
      }
    }
    return true;
  }
}
