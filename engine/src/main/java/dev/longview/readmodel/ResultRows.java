package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.QueryException;
import java.sql.Array;
import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.duckdb.DuckDBStruct;
import org.jspecify.annotations.Nullable;

/**
 * Adapts a query's {@link ResultSet} to {@link Rows}, converting driver-specific types to JDK
 * types.
 */
final class ResultRows implements Rows {
  private final ResultSet result;
  private final List<Field> fields = new ArrayList<>();
  private final BitSet localTimestampColumns = new BitSet();
  private final BitSet instantColumns = new BitSet();

  ResultRows(ResultSet result) {
    this.result = result;
    try {
      ResultSetMetaData metadata = result.getMetaData();
      Set<String> usedNames = new HashSet<>();
      for (int column = 0; column < metadata.getColumnCount(); column++) {
        String type = metadata.getColumnTypeName(column + 1);
        fields.add(
            new Field(createUniqueName(metadata.getColumnLabel(column + 1), usedNames), type));
        localTimestampColumns.set(column, type.matches("TIMESTAMP(_\\w+)?"));
        instantColumns.set(column, type.equals("TIMESTAMP WITH TIME ZONE"));
      }
    } catch (SQLException e) {
      throw new QueryException(e);
    }
  }

  @Override
  public List<Field> getFields() {
    return fields;
  }

  @Override
  public boolean next(@Nullable Object[] values) {
    try {
      if (!result.next()) {
        return false;
      }
      for (int column = 0; column < values.length; column++) {
        values[column] = readValue(column);
      }
      return true;
    } catch (SQLException e) {
      throw new QueryException(e);
    }
  }

  private @Nullable Object readValue(int column) throws SQLException {
    if (instantColumns.get(column)) {
      // The driver's getObject() converts through the system time zone, and is several times
      // slower.
      long micros = result.getLong(column + 1);
      return result.wasNull() ? null : Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }
    // If it were read as a Timestamp, a time in a DST gap of the system time zone would shift by an
    // hour.
    return localTimestampColumns.get(column)
        ? result.getObject(column + 1, LocalDateTime.class)
        : convertValue(result.getObject(column + 1));
  }

  /**
   * Appends a numeric suffix to {@code name} if it is in {@code usedNames}. A join can return two
   * columns with the same name, and a JSON object would lose one of them.
   */
  private static String createUniqueName(String name, Set<String> usedNames) {
    String candidate = name;
    for (int suffix = 1; !usedNames.add(candidate.toLowerCase(Locale.ROOT)); suffix++) {
      candidate = name + "_" + suffix;
    }
    return candidate;
  }

  private static @Nullable Object convertValue(@Nullable Object value) throws SQLException {
    return switch (value) {
      case null -> null;
      case String _, Number _, Boolean _, LocalDate _ -> value;
      case OffsetDateTime time -> time.toInstant();
      case Timestamp time -> time.toLocalDateTime();
      case Array array -> convertArray((Object[]) array.getArray());
      case DuckDBStruct struct -> convertMap(struct.getMap());
      case Map<?, ?> map -> convertMap(map);
      case Blob blob -> HexFormat.of().formatHex(blob.getBytes(1, (int) blob.length()));
      default -> value.toString();
    };
  }

  private static List<@Nullable Object> convertArray(Object[] array) throws SQLException {
    List<@Nullable Object> elements = new ArrayList<>();
    for (Object element : array) {
      elements.add(convertValue(element));
    }
    return elements;
  }

  private static Map<String, @Nullable Object> convertMap(Map<?, ?> map) throws SQLException {
    Map<String, @Nullable Object> entries = new LinkedHashMap<>();
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      entries.put(String.valueOf(convertValue(entry.getKey())), convertValue(entry.getValue()));
    }
    return entries;
  }
}
