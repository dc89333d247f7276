package dev.longview.storage.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.zip.CRC32C;

/** Maps a table name to the number that prefixes its keys in batches and in the state store. */
public final class TableNumbers {
  private static final List<String> BUILT_IN_TABLES =
      List.of(
          "sent",
          "opens",
          "clicks",
          "bounces",
          "unsubscribes",
          "complaints",
          "last_opens",
          "subscribers",
          "jobs");
  private static final long DECLARED_TABLE_BASE = 1L << 32;

  private TableNumbers() {}

  /**
   * Returns the number of {@code table}. It depends only on the name, so rows can be packed while
   * the broker is still starting.
   */
  public static long of(String table) {
    int index = BUILT_IN_TABLES.indexOf(table);
    if (index >= 0) {
      return index + 1L;
    }
    CRC32C checksum = new CRC32C();
    checksum.update(table.getBytes(UTF_8));
    return DECLARED_TABLE_BASE + checksum.getValue();
  }
}
