package dev.longview.source.file.format;

import dev.longview.schema.parse.ValueKind;
import dev.longview.schema.table.InvalidRowException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Base class for formats whose records are JSON objects. A new field name adds a column. */
abstract class JsonRecords extends TypedRecords {
  private final Map<String, Integer> indexesByName = new HashMap<>();

  final void putField(String name, ValueKind kind, char[] text, int start, int end) {
    int columnIndex = getOrAddColumn(name);
    if (page.hasCell(columnIndex)) {
      throw new InvalidRowException("a field is given twice");
    }
    page.putCell(columnIndex, kind, text, start, end);
  }

  final int getOrAddColumn(String name) {
    Integer columnIndex = indexesByName.get(name);
    if (columnIndex == null) {
      columnIndex =
          indexesByName.computeIfAbsent(name.toLowerCase(Locale.ROOT), key -> addColumn(name));
      if (indexesByName.size() < 4 * MAX_COLUMNS) {
        indexesByName.put(name, columnIndex);
      }
    }
    return columnIndex;
  }

  private int addColumn(String name) {
    names.add(name);
    return names.size() - 1;
  }

  @Override
  public final boolean isSparse() {
    return true;
  }
}
