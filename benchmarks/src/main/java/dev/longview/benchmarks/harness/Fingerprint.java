package dev.longview.benchmarks.harness;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;

/** The row count of a result, and the sum of its row hashes, which is independent of row order. */
public record Fingerprint(@JsonProperty("rows") long rowCount, long checksum) {
  public static final Fingerprint EMPTY = new Fingerprint(0, 0);

  public Fingerprint plus(Fingerprint other) {
    return new Fingerprint(rowCount + other.rowCount, checksum + other.checksum);
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%,d rows, %016x", rowCount, checksum);
  }
}
