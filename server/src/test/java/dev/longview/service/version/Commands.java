package dev.longview.service.version;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.schema.table.Row;
import dev.longview.testing.TestHistory;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs commands and returns their output in forms that are easy to assert on. */
public final class Commands {
  private Commands() {}

  /** Runs a command, and returns the lines of its CSV output without the header. */
  public static List<String> runForCsvLines(TestHistory history, String... arguments) {
    return runWithFormat(history, "csv", arguments).lines().skip(1).toList();
  }

  static List<Map<String, Object>> runForJsonObjects(TestHistory history, String... arguments) {
    return Json.MAPPER.convertValue(
        Json.read(runWithFormat(history, "json", arguments), JsonNode.class),
        new TypeReference<>() {});
  }

  /** Creates a row of {@code table} from the values of its visible columns, in column order. */
  public static Row createRow(TestHistory history, String table, Object... values) {
    Row row = history.createRow(table);
    for (int columnIndex = 0; columnIndex < values.length; columnIndex++) {
      row.set(columnIndex, values[columnIndex]);
    }
    return row;
  }

  private static String runWithFormat(TestHistory history, String format, String... arguments) {
    String[] allArguments =
        Stream.concat(Stream.of(arguments), Stream.of("--format", format)).toArray(String[]::new);
    return history.run(allArguments).expectStatus(0).out();
  }
}
