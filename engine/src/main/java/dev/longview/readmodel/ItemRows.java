package dev.longview.readmodel;

import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Rows made from Java objects. A value is null, text, a number, a boolean, an instant, a date or an
 * enum's constant; lists, maps and records are written as JSON.
 */
public final class ItemRows<T> implements Rows {
  private final Collection<T> items;
  private final Iterator<T> iterator;
  private final Map<String, Getter<T>> columns = new LinkedHashMap<>();

  ItemRows(Collection<T> items) {
    this.items = items;
    iterator = items.iterator();
  }

  /** Extracts one column value from an item. */
  public interface Getter<T> {
    @Nullable Object get(T item);
  }

  public ItemRows<T> addColumn(String name, Getter<T> value) {
    columns.put(name, value);
    return this;
  }

  @Override
  public List<Field> getFields() {
    return columns.entrySet().stream()
        .map(c -> new Field(c.getKey(), inferSqlType(c.getValue())))
        .toList();
  }

  @Override
  public boolean next(@Nullable Object[] values) {
    if (!iterator.hasNext()) {
      return false;
    }
    T item = iterator.next();
    int index = 0;
    for (Getter<T> column : columns.values()) {
      values[index++] = column.get(item);
    }
    return true;
  }

  private String inferSqlType(Getter<T> column) {
    Object sample = items.stream().map(column::get).filter(Objects::nonNull).findFirst().orElse("");
    return switch (sample) {
      case Long _, Integer _ -> "BIGINT";
      case Number _ -> "DOUBLE";
      case Boolean _ -> "BOOLEAN";
      case LocalDate _ -> "DATE";
      case Instant _ -> "TIMESTAMPTZ";
      default -> "VARCHAR";
    };
  }
}
