package dev.longview.service.delivery.dataextension;

import dev.longview.common.json.Json;
import dev.longview.source.soap.DataExtensionClient;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Copies a data extension's rows to a file, so that no snapshot is open while they are read. */
final class RemoteRows {
  private RemoteRows() {}

  /**
   * Writes one JSON object for each row, and returns their count. For mapped column N, {@code tN}
   * is its normalized text, and {@code kN} is its original text if it is part of the primary key.
   */
  static long download(DataExtensionClient client, FieldMapping mapping, Path file)
      throws IOException {
    long rowCount = 0;
    try (Writer out = Files.newBufferedWriter(file)) {
      for (Iterator<List<Map<String, String>>> pages = client.readPages(); pages.hasNext(); ) {
        for (Map<String, String> row : pages.next()) {
          out.append(Json.write(convertRow(row, mapping.columns()))).append('\n');
          rowCount++;
        }
      }
    }
    return rowCount;
  }

  private static Map<String, String> convertRow(
      Map<String, String> row, List<MappedColumn> columns) {
    Map<String, String> converted = new HashMap<>();
    for (int index = 0; index < columns.size(); index++) {
      MappedColumn mapped = columns.get(index);
      String text = row.getOrDefault(mapped.field().name().toLowerCase(Locale.ROOT), "");
      if (!text.isEmpty()) {
        converted.put("t" + index, mapped.normalizeRemoteText(text));
      }
      if (mapped.isKey()) {
        converted.put("k" + index, text);
      }
    }
    return converted;
  }
}
