package dev.longview.service.delivery.dataextension;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Digest;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.soap.DataExtensionField;
import dev.longview.streams.policy.SubjectNames;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The columns of a table that a data extension has fields for. */
record FieldMapping(TableDefinition table, List<MappedColumn> columns) {
  /** Defines the fields of a new data extension for {@code table}. */
  static List<DataExtensionField> defineFields(TableDefinition table) {
    List<String> keyNames = listKeyNames(table);
    Optional<String> sendableName = findSendableName(table);
    return streamDeliverableColumns(table)
        .map(column ->
            MappedColumn.defineField(
                column,
                keyNames.contains(column.name()),
                sendableName.equals(Optional.of(column.name()))))
        .toList();
  }

  /** Finds the column that holds the Subscriber Key: the one so named, or else the subject. */
  static Optional<String> findSendableName(TableDefinition table) {
    List<String> names = SubjectNames.listOwnKeyColumns(table);
    return names.stream()
        .filter(name -> SubjectNames.findKind(name).isPresent())
        .findFirst()
        .or(() -> names.stream().findFirst());
  }

  /**
   * Matches columns to fields by name, ignoring case.
   *
   * @throws InvalidInputException if the primary keys differ
   */
  static FieldMapping match(
      TableDefinition table, String key, List<DataExtensionField> fields, ZoneId zone) {
    Set<String> expectedKey = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    expectedKey.addAll(listKeyNames(table));
    List<String> actualKey =
        fields.stream()
            .filter(DataExtensionField::isPrimaryKey)
            .map(DataExtensionField::name)
            .toList();
    if (actualKey.size() != expectedKey.size() || !expectedKey.containsAll(actualKey)) {
      throw new InvalidInputException(
          ("The primary key of the data extension %s is %s, and that of %s is %s. Change the data"
                  + " extension's primary key, or set `key` to a new data extension.")
              .formatted(
                  key,
                  actualKey.isEmpty() ? "missing" : String.join(", ", actualKey),
                  table.name(),
                  String.join(", ", expectedKey)));
    }
    return new FieldMapping(
        table,
        streamDeliverableColumns(table)
            .flatMap(column ->
                fields.stream()
                    .filter(field -> field.name().equalsIgnoreCase(column.name()))
                    .map(field -> new MappedColumn(column, field, zone)))
            .toList());
  }

  /** Lists the columns that are not delivered because they have no field. */
  List<String> listUnmappedNames() {
    return streamDeliverableColumns(table)
        .filter(column -> columns.stream().noneMatch(mapped -> mapped.column().equals(column)))
        .map(Column::name)
        .toList();
  }

  List<MappedColumn> listKeyColumns() {
    return columns.stream().filter(MappedColumn::isKey).toList();
  }

  /** Returns a value that changes with the table, the zone or any field that receives a column. */
  String computeFingerprint() {
    String description =
        columns.stream()
            .map(mapped ->
                List.of(
                        mapped.field().objectId(),
                        mapped.field().name(),
                        mapped.buildCast(""),
                        mapped.zone())
                    .toString())
            .collect(Collectors.joining("", table.name(), ""));
    return UUID.nameUUIDFromBytes(description.getBytes(UTF_8)).toString();
  }

  private static Stream<Column> streamDeliverableColumns(TableDefinition table) {
    return table.listVisibleColumns().stream().filter(column -> !column.secure());
  }

  /** A subject replaces its digest, since a data extension needs the Subscriber Key itself. */
  private static List<String> listKeyNames(TableDefinition table) {
    List<String> names = new ArrayList<>();
    for (String name : table.latest() == null ? table.primaryKey() : table.latest().per()) {
      Column column = table.getColumn(name);
      Digest digest = column.digest();
      if (digest != null
          && table.subject() != null
          && digest.equals(Digest.ofFullValues(table.subject()))) {
        column = table.getColumn(table.subject());
      }
      if (!column.isVisible() || column.secure()) {
        throw new InvalidInputException(
            ("%s can't be delivered to a data extension, because its primary key is a digest or is"
                    + " secure. Deliver a table that has an `identity` of plain columns.")
                .formatted(table.name()));
      }
      names.add(column.name());
    }
    return names;
  }
}
