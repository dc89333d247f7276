package dev.longview.schema.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.longview.common.bytes.ByteOutput;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/**
 * A fixed-size hash of other columns. Its encoding must not change, because stored keys contain it.
 *
 * @param columnNames the columns to hash; empty means every visible column
 * @param maxCharacters how many leading characters of each value to hash
 * @param normalized whether text is {@linkplain SubscriberKeys#fold folded} and timestamps are
 *     truncated to minutes before they are hashed
 */
public record Digest(
    @JsonProperty("of") List<String> columnNames,
    @JsonProperty("characters") int maxCharacters,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean normalized) {
  private static final int DIGEST_BYTES = 16;
  private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();

  public Digest {
    columnNames = List.copyOf(columnNames);
  }

  public Digest(List<String> columnNames, int maxCharacters) {
    this(columnNames, maxCharacters, false);
  }

  static Digest ofNormalizedValues(String... columns) {
    return new Digest(List.of(columns), Integer.MAX_VALUE, true);
  }

  public static Digest ofFullValues(String... columns) {
    return new Digest(List.of(columns), Integer.MAX_VALUE);
  }

  /** Computes the digest for rows of one table. Not thread-safe. */
  final class Calculator {
    private final byte[][] encodedColumnNames;
    private final int[] hashedColumnIndexes;
    private final ByteOutput hashInput = new ByteOutput();
    private final MessageDigest sha256 = createSha256();

    /**
     * Null values are skipped and columns are sorted by name, so adding or reordering columns
     * changes no digest.
     */
    Calculator(TableDefinition table) {
      encodedColumnNames =
          table.columns().stream().map(c -> c.name().getBytes(UTF_8)).toArray(byte[][]::new);
      hashedColumnIndexes =
          table.listVisibleColumns().stream()
              .map(Column::name)
              .filter(name -> columnNames.isEmpty() || columnNames.contains(name))
              .sorted()
              .mapToInt(table::indexOf)
              .toArray();
    }

    byte[] computeDigest(Row row) {
      hashInput.clear();
      for (int column : hashedColumnIndexes) {
        if (!row.isNull(column)) {
          hashInput.writeLengthPrefixed(encodedColumnNames[column]);
          writeValue(row, column);
        }
      }
      sha256.update(hashInput.getArray(), 0, hashInput.size());
      return BASE64.encode(Arrays.copyOf(sha256.digest(), DIGEST_BYTES));
    }

    private void writeValue(Row row, int column) {
      if (normalized) {
        hashInput.writeLengthPrefixed(formatNormalizedValue(row, column).getBytes(UTF_8));
      } else if (row.getType(column) == ColumnType.STRING
          && row.getLength(column) <= maxCharacters) {
        hashInput.writeLengthPrefixed(
            row.getArray(column), row.getOffset(column), row.getLength(column));
      } else {
        String text = formatValue(row, column, row.getType(column));
        hashInput.writeLengthPrefixed(
            text.substring(0, Math.min(text.length(), maxCharacters)).getBytes(UTF_8));
      }
    }
  }

  private static String formatNormalizedValue(Row row, int index) {
    return row.getType(index) == ColumnType.TIMESTAMP
        ? Long.toString(Math.floorDiv(row.getLong(index), 60_000L))
        : SubscriberKeys.fold(formatValue(row, index, row.getType(index)));
  }

  // Numbers are formatted as the stored integers, because Double.toString has changed between Java
  // releases.
  private static String formatValue(Row row, int index, ColumnType type) {
    return switch (type) {
      case STRING -> row.getString(index);
      case DECIMAL -> row.getDecimal(index).stripTrailingZeros().toPlainString();
      case LONG, DOUBLE, BOOLEAN, DATE, TIMESTAMP -> Long.toString(row.getLong(index));
    };
  }

  private static MessageDigest createSha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
