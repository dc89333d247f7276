package dev.longview.source.soap.fake;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The fields and rows of one fake data extension. Keys ignore case and trailing spaces, and an
 * update keeps the stored spelling of its key. Values are stored as the REST API returns them.
 */
public final class FakeDataExtension {
  public record Field(String name, String type, int maxLength, int scale, boolean isPrimaryKey) {
    public static Field ofKey(String name) {
      return new Field(name, "Text", 254, 0, true);
    }

    public static Field of(String name, String type) {
      return new Field(name, type, 0, 0, false);
    }
  }

  private static final DateTimeFormatter DATE_FORMAT =
      DateTimeFormatter.ofPattern("M/d/uuuu h:mm:ss a", Locale.US);

  private final String id = UUID.randomUUID().toString();
  private final List<Field> fields;
  private final @Nullable String sendableField;
  private final Map<List<String>, Map<String, String>> rowsByKey = new LinkedHashMap<>();

  FakeDataExtension(List<Field> fields, @Nullable String sendableField) {
    this.fields = new CopyOnWriteArrayList<>(fields);
    this.sendableField = sendableField;
  }

  String getId() {
    return id;
  }

  public List<Field> getFields() {
    return List.copyOf(fields);
  }

  public void addField(Field field) {
    fields.add(field);
  }

  public @Nullable String getSendableField() {
    return sendableField;
  }

  /** Returns the rows by field name. A null is the empty string. */
  public synchronized List<Map<String, String>> listRows() {
    return listRows(0, rowsByKey.size());
  }

  synchronized List<Map<String, String>> listRows(long offset, int limit) {
    return rowsByKey.values().stream().skip(offset).limit(limit).map(Map::copyOf).toList();
  }

  public synchronized int countRows() {
    return rowsByKey.size();
  }

  public List<String> listValues(String fieldName) {
    return listRows().stream().map(row -> row.getOrDefault(fieldName, "")).toList();
  }

  /** Throws {@link IllegalArgumentException} if a name or a value is invalid. */
  public synchronized void upsertRow(Map<String, String> values) {
    Map<String, String> converted = convertValues(values);
    Map<String, String> row =
        rowsByKey.computeIfAbsent(foldKey(converted), _ -> new HashMap<>(converted));
    for (Field field : fields) {
      if (!field.isPrimaryKey()) {
        row.put(
            field.name(), converted.getOrDefault(field.name(), row.getOrDefault(field.name(), "")));
      }
    }
  }

  /** Returns whether the row existed. */
  public synchronized boolean deleteRow(Map<String, String> primaryKey) {
    return rowsByKey.remove(foldKey(convertValues(primaryKey))) != null;
  }

  private List<String> foldKey(Map<String, String> values) {
    List<String> key =
        fields.stream()
            .filter(Field::isPrimaryKey)
            .map(field ->
                values.getOrDefault(field.name(), "").stripTrailing().toLowerCase(Locale.ROOT))
            .toList();
    if (key.contains("")) {
      throw new IllegalArgumentException("Keys Not Found");
    }
    return key.isEmpty() ? List.of(UUID.randomUUID().toString()) : key;
  }

  private Map<String, String> convertValues(Map<String, String> values) {
    Map<String, String> converted = new HashMap<>();
    values.forEach((name, value) -> {
      Field field =
          fields.stream()
              .filter(candidate -> candidate.name().equalsIgnoreCase(name))
              .findFirst()
              .orElseThrow(() -> new IllegalArgumentException("No field " + name));
      converted.put(field.name(), value.isEmpty() ? "" : convertValue(field, value));
    });
    return converted;
  }

  private static String convertValue(Field field, String value) {
    return switch (field.type()) {
      case "Number" -> Integer.valueOf(value).toString();
      case "Decimal" ->
          new BigDecimal(value).setScale(field.scale(), RoundingMode.HALF_UP).toPlainString();
      case "Boolean" -> Boolean.parseBoolean(value) ? "True" : "False";
      case "Date" ->
          value.contains("/")
              ? value
              : DATE_FORMAT.format(
                  LocalDateTime.parse(value.contains("T") ? value : value + "T00:00"));
      default -> {
        if (field.maxLength() > 0 && value.length() > field.maxLength()) {
          throw new IllegalArgumentException("The value " + value + " is too long");
        }
        yield value;
      }
    };
  }
}
