package dev.longview.source.soap;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Maps the results of a response to rows of their table. */
final class ResultMapper {
  /** The API reports a missing date as the year 1. */
  private static final long MIN_DATE_MILLIS = Instant.parse("1901-01-01T00:00:00Z").toEpochMilli();

  /** The format of a date in a name and value pair, which is untyped text. */
  private static final DateTimeFormatter PAIR_DATE_FORMAT =
      DateTimeFormatter.ofPattern("M/d/uuuu h:mm:ss a", Locale.US);

  private final ObjectType type;
  private final ZoneId zone;
  private final List<Property> properties;
  private final int[] columnIndexes;
  private final Row emptyRow;

  ResultMapper(ObjectType type, ZoneId zone) {
    this.type = type;
    this.zone = zone;
    emptyRow = new Row(type.table());
    properties = type.properties();
    columnIndexes =
        properties.stream().map(Property::getColumnName).mapToInt(type.table()::indexOf).toArray();
  }

  Page toPage(RetrieveResponse response) {
    List<Row> rows = new ArrayList<>(response.results().size());
    List<Rejection> rejections = new ArrayList<>();
    for (String[] result : response.results()) {
      try {
        rows.add(toRow(result));
      } catch (InvalidRowException e) {
        rejections.add(createRejection(result, rows.size() + rejections.size() + 1, e));
      }
    }
    return new Page(rows, rejections);
  }

  /** Leaves a missing property absent, so that it keeps the stored value in a last-loaded table. */
  private Row toRow(String[] result) {
    Row row = emptyRow.duplicate();
    for (int index = 0; index < columnIndexes.length; index++) {
      Property property = properties.get(index);
      if (property == Property.UNSUBSCRIBED_DATE) {
        // A subscriber who has subscribed again must lose the stored date.
        row.setNull(columnIndexes[index]);
      }
      if (result[index] != null) {
        setColumn(row, columnIndexes[index], property, result[index]);
      } else if (property.isRequired()) {
        throw new InvalidRowException(property.getColumnName() + " is missing");
      }
    }
    return row;
  }

  private void setColumn(Row row, int columnIndex, Property property, String text) {
    try {
      switch (row.getType(columnIndex)) {
        case STRING ->
            row.setString(
                columnIndex, property.isSubscriberStatus() ? normalizeStatus(text) : text);
        case BOOLEAN -> row.set(columnIndex, parseBoolean(text));
        case TIMESTAMP -> {
          long epochMillis = parseEpochMillis(text.strip());
          if (property.isRequired() || epochMillis >= MIN_DATE_MILLIS) {
            row.setLong(columnIndex, epochMillis);
          }
        }
        default -> {
          long number = Long.parseLong(text.strip());
          // An unsubscribe from no particular list has List.ID 0, which would make BatchID 0 a
          // filler.
          if (number > 0 || property != Property.UNSUBSCRIBED_LIST) {
            row.setLong(columnIndex, number);
          }
        }
      }
    } catch (NumberFormatException | DateTimeException | ArithmeticException e) {
      // The API declares the SMTP code as a string, so a non-numeric code becomes null and the
      // bounce is kept.
      if (property != Property.SMTP_CODE) {
        throw new InvalidRowException(
            property.getColumnName() + " is not a " + row.getType(columnIndex).getLabel());
      }
      row.setNull(columnIndex);
    }
  }

  static boolean parseBoolean(String text) {
    return text.strip().equals("1") || Boolean.parseBoolean(text.strip());
  }

  /** Returns the spelling that the data view {@code _Subscribers} has for {@code status}. */
  private static String normalizeStatus(String status) {
    String lowerCase = status.strip().toLowerCase(Locale.ROOT);
    return switch (lowerCase) {
      case "normal" -> "active";
      case "unsub" -> "unsubscribed";
      default -> lowerCase;
    };
  }

  private long parseEpochMillis(String text) {
    TemporalAccessor date =
        (text.contains("/") ? PAIR_DATE_FORMAT : DateTimeFormatter.ISO_DATE_TIME).parse(text);
    Instant instant =
        date.isSupported(ChronoField.OFFSET_SECONDS)
            ? Instant.from(date)
            : LocalDateTime.from(date).atZone(zone).toInstant();
    return instant.toEpochMilli();
  }

  private Rejection createRejection(String[] result, int resultNumber, InvalidRowException cause) {
    Map<String, String> fields = new LinkedHashMap<>();
    for (int index = 0; index < columnIndexes.length; index++) {
      if (result[index] != null) {
        fields.put(properties.get(index).getColumnName(), result[index]);
      }
    }
    return new Rejection(
        type.table().name(),
        "SOAP " + type.name(),
        resultNumber,
        requireNonNull(cause.getMessage()),
        fields,
        null);
  }
}
