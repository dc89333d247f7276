package dev.longview.storage.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.json.Json;
import dev.longview.schema.table.Rejection;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

/**
 * A rejected row on the dead-letter topic, as JSON. A tombstone for its key deletes it.
 *
 * @param load the id of the load that rejected it, or {@link Provenance#NO_LOAD}
 */
public record DeadLetter(Instant rejectedAt, long load, Rejection rejection) {

  private static final int MAX_CHARACTERS = 1 << 20;

  /**
   * JSON escaping makes binary input six times as long, and readers fetch 2,048 dead letters at
   * once.
   */
  private static final int MAX_RAW_CHARACTERS = 16 << 10;

  /** Truncates the fields of an oversized row, so that its dead letter fits in a record. */
  public static DeadLetter of(Instant rejectedAt, long load, Rejection row) {
    int maxFieldLength = MAX_CHARACTERS / (row.fields().size() + 1);
    Map<String, String> fields = new LinkedHashMap<>();
    row.fields().forEach((column, text) -> fields.put(column, truncate(text, maxFieldLength)));
    String raw = row.raw() == null ? null : truncate(row.raw(), MAX_RAW_CHARACTERS);
    Rejection truncated =
        new Rejection(
            row.table(), row.source(), row.line(), truncate(row.reason(), 2000), fields, raw);
    return new DeadLetter(rejectedAt, load, truncated);
  }

  private static String truncate(String text, int maxLength) {
    return text.length() <= maxLength ? text : text.substring(0, maxLength) + "…";
  }

  /** The key is a hash of the rejection, so a row that is rejected again is listed once. */
  public byte[] computeKey() {
    return UUID.nameUUIDFromBytes(Json.write(rejection).getBytes(UTF_8)).toString().getBytes(UTF_8);
  }

  public byte[] toBytes() {
    return Json.write(this).getBytes(UTF_8);
  }

  public static DeadLetter parse(byte[] value) {
    return Json.read(new String(value, UTF_8), DeadLetter.class);
  }
}
