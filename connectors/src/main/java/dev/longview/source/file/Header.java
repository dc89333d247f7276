package dev.longview.source.file;

import dev.longview.schema.parse.FieldNames;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A file's column names after the user's renames. Matching ignores case, spaces and punctuation.
 */
final class Header {
  static final String EVENT_TYPE = "EventType";
  private static final int MAX_SHOWN_NAMES = 40;

  private final List<String> names;
  private final List<String> mappedNames = new ArrayList<>();
  private final List<String> normalizedNames = new ArrayList<>();
  private final Map<String, List<List<Integer>>> fieldIndexesByTable = new HashMap<>();
  private final boolean rejectsFile;
  private final boolean apiStream;

  /**
   * Creates the header of a file.
   *
   * @param apiStream whether the file's format shows that it holds objects of the SOAP API
   */
  Header(List<String> names, Map<String, String> renames, boolean apiStream) {
    this.apiStream = apiStream;
    this.names = List.copyOf(names);
    rejectsFile = names.contains(RejectsFile.TABLE) && names.contains(RejectsFile.REASON);
    Map<String, String> renamed = new HashMap<>();
    renames.forEach((from, to) -> renamed.put(normalizeName(from), to));
    for (String name : names) {
      boolean isMetadataColumn = rejectsFile && RejectsFile.METADATA_COLUMNS.contains(name);
      mappedNames.add(isMetadataColumn ? "" : renamed.getOrDefault(normalizeName(name), name));
      normalizedNames.add(normalizeName(mappedNames.getLast()));
    }
  }

  private Header(Header original) {
    names = original.names;
    mappedNames.addAll(original.mappedNames);
    normalizedNames.addAll(original.normalizedNames);
    rejectsFile = original.rejectsFile;
    apiStream = original.apiStream;
  }

  /**
   * Returns a header in which {@code alias}, if present, supplies the absent column {@code name}.
   */
  Header withAlias(String alias, String name) {
    if (!hasColumn(alias) || hasColumn(name)) {
      return this;
    }
    Header renamed = new Header(this);
    for (int index : findIndexesWithSameName(indexOf(alias))) {
      renamed.mappedNames.set(index, name);
      renamed.normalizedNames.set(index, normalizeName(name));
    }
    return renamed;
  }

  /** Returns a header in which the column {@code name} matches no table's column. */
  Header withoutColumn(String name) {
    return withAlias(name, "unmatched" + name);
  }

  static String normalizeName(String name) {
    return FieldNames.normalizeName(name);
  }

  List<String> getNames() {
    return names;
  }

  /**
   * Returns whether the column at {@code index} is unnamed, is mapped to {@link
   * ReadOptions#IGNORE}, or is a metadata column of a rejects file.
   */
  boolean isIgnored(int index) {
    return normalizedNames.get(index).isEmpty();
  }

  boolean hasSameColumns(Header other) {
    return names.stream()
        .map(Header::normalizeName)
        .toList()
        .equals(other.names.stream().map(Header::normalizeName).toList());
  }

  boolean isRejectsFile() {
    return rejectsFile;
  }

  /** Returns whether the file is a tool's copy of objects of the SOAP API. */
  boolean isApiCopy() {
    return apiStream
        || hasAnyColumn("PartnerKey", "PartnerProperties", "EmailTypePreference", "FromAddress")
        || names.contains("Client.ID")
        || normalizedNames.stream().anyMatch(name -> name.startsWith("fivetran"));
  }

  /** The API also has SendID and EventType, but no ClientID, and no EmailAddress in its events. */
  boolean isTrackingExtract() {
    return hasColumn("SendID")
        && !hasColumn("JobID")
        && !isApiCopy()
        && (hasColumn("ClientID")
            || Stream.of(EVENT_TYPE, "EmailAddress", "SubscriberID", "ListID")
                .allMatch(this::hasColumn));
  }

  /** Returns whether the columns identify a job, a subscriber and a time. */
  boolean hasEventColumns() {
    return hasAnyColumn("JobID", "SendID")
        && hasAnyColumn(BuiltInTables.SUBSCRIBER_KEY, BuiltInTables.SUBSCRIBER_ID)
        && (hasColumn(BuiltInTables.EVENT_DATE)
            || normalizedNames.stream().anyMatch(JoinedReport::isDateColumn));
  }

  /** Lists the names for an error message. */
  String formatNames() {
    List<String> shownNames =
        names.stream()
            .filter(name -> !name.isEmpty())
            .limit(MAX_SHOWN_NAMES)
            .map(RefusedFileException::abbreviate)
            .toList();
    return String.join(", ", shownNames) + (names.size() > MAX_SHOWN_NAMES ? ", ..." : "");
  }

  List<String> getNormalizedNames() {
    return normalizedNames;
  }

  boolean hasAnyColumn(String... candidates) {
    return Stream.of(candidates).anyMatch(this::hasColumn);
  }

  boolean hasColumn(String name) {
    return indexOf(name) >= 0;
  }

  int indexOf(String name) {
    return normalizedNames.indexOf(normalizeName(name));
  }

  /** Returns the index of the table's {@code column} in the file; -1 if it is absent. */
  int indexOf(TableDefinition table, Column column) {
    List<Integer> indexes =
        fieldIndexesByTable
            .computeIfAbsent(table.name(), _ -> new FieldNames(table).matchFields(mappedNames))
            .get(table.indexOf(column.name()));
    return indexes.isEmpty() ? -1 : indexes.getFirst();
  }

  /**
   * Returns the indexes of all columns with the same normalized name as the column at {@code
   * index}.
   */
  List<Integer> findIndexesWithSameName(int index) {
    List<Integer> indexes = new ArrayList<>();
    for (int otherIndex = 0; otherIndex < normalizedNames.size(); otherIndex++) {
      if (normalizedNames.get(otherIndex).equals(normalizedNames.get(index))) {
        indexes.add(otherIndex);
      }
    }
    return indexes;
  }

  List<String> listMatchedColumns(TableDefinition table) {
    return table.listVisibleColumns().stream()
        .filter(column -> indexOf(table, column) >= 0)
        .map(Column::name)
        .toList();
  }

  List<String> listMissingColumns(TableDefinition table, boolean onlyRequired) {
    boolean allowsMissingIds = onlyRequired && hasColumn(BuiltInTables.SUBSCRIBER_KEY);
    return table.listVisibleColumns().stream()
        .filter(column -> (column.required() || !onlyRequired) && indexOf(table, column) < 0)
        .map(Column::name)
        .filter(name -> !table.hasDefault(name))
        .filter(name -> !(allowsMissingIds && ProvisionalKey.canSupply(table, name)))
        .toList();
  }

  /** Returns every normalized name under which a file's column is loaded into {@code table}. */
  static List<String> listNormalizedNames(TableDefinition table) {
    return new FieldNames(table).listNormalizedNames();
  }
}
