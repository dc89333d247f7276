package dev.longview.config;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Digest;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the declaration of a user-defined table into a {@link TableDefinition}. */
public final class TableDeclaration {
  private static final Pattern TABLE_NAME_PATTERN = Pattern.compile("[a-z][a-z0-9_]{0,47}");
  public static final Pattern COLUMN_NAME_PATTERN = Pattern.compile("[A-Za-z][A-Za-z0-9_]{0,62}");
  private static final Pattern DECIMAL_PATTERN =
      Pattern.compile("decimal\\((?:\\d+, *)?(\\d|1[0-8])\\)");
  private static final int DEFAULT_SCALE = 9;
  public static final int MAX_COLUMNS = 1000;
  public static final String KEY_DIGEST = "_key_digest";
  private static final String NO_SUBJECT_VALUE = "none";

  /** Table names that would collide with the built-in views. */
  private static final Pattern RESERVED_NAME_PATTERN =
      Pattern.compile(
          ".*_(all|versioned)|table_versions|engagement|flagged_clicks|(subscriber|send|link)_summary");

  private final Section table;
  private final Map<String, Column> columns = new LinkedHashMap<>();

  private TableDeclaration(Section table) {
    this.table = table;
  }

  static Optional<TableDefinition> read(Section tables, String name) {
    Section table = tables.getSection(name);
    checkName(tables, name);
    if (!table.has("columns")) {
      List<String> builtInNames = BuiltInTables.ALL.stream().map(TableDefinition::name).toList();
      tables.addError(
          name,
          "needs columns, a query or a segment, since it is none of "
              + String.join(", ", builtInNames));
      table.listKeys().forEach(table::ignoreKey);
      return Optional.empty();
    }
    return Optional.of(new TableDeclaration(table).buildDefinition(name));
  }

  static void checkName(Section tables, String name) {
    if (!TABLE_NAME_PATTERN.matcher(name).matches()) {
      tables.addError(
          name, "a table's name is up to 48 lower-case letters, digits and underscores");
    } else if (RESERVED_NAME_PATTERN.matcher(name).matches()) {
      tables.addError(name, "that name is taken by one of Longview's views");
    }
  }

  private TableDefinition buildDefinition(String name) {
    readColumns();
    List<String> primaryKey = readColumnNames(table, "identity");
    List<String> secureColumns = readColumnNames(table, "secure");
    MergeRule mergeRule = readMergeRule();
    if (!mergeRule.isLastLoaded() && !table.has("identity")) {
      table.addError("keep", "needs an identity, since it chooses among the rows that share one");
    }
    String eventTime = readColumnName(table, "event_time", ColumnType.TIMESTAMP, ColumnType.DATE);
    String subject = readSubject();
    String partitionBy = readColumnName(table, "partition_by");
    TableDefinition.Latest latest = readLatest();

    Set<String> requiredColumns = new HashSet<>(primaryKey);
    Stream.of(mergeRule.by(), eventTime).filter(Objects::nonNull).forEach(requiredColumns::add);
    Set<String> plaintextColumns = new HashSet<>(requiredColumns);
    Stream.of(subject, partitionBy).filter(Objects::nonNull).forEach(plaintextColumns::add);
    if (latest != null) {
      plaintextColumns.addAll(latest.per());
      plaintextColumns.add(latest.by());
    }
    checkSecureColumns(secureColumns, primaryKey, plaintextColumns);

    List<Column> storedColumns = new ArrayList<>();
    for (Column c : columns.values()) {
      boolean isRequired = requiredColumns.contains(c.name());
      storedColumns.add(
          new Column(
              c.name(), c.type(), c.scale(), isRequired, secureColumns.contains(c.name()), null));
    }
    List<String> keyColumns = buildKeyColumns(primaryKey, subject, storedColumns);
    return new TableDefinition(
        name, storedColumns, keyColumns, mergeRule, eventTime, subject, null, latest, partitionBy);
  }

  /**
   * Returns the key columns, and adds the digest column to {@code storedColumns} if one is needed.
   * With no primary key, the key is a digest of the entire row. A record key stays in Kafka for a
   * while after its row is erased, so a string subject column in the key is replaced by its digest.
   */
  private List<String> buildKeyColumns(
      List<String> primaryKey, @Nullable String subject, List<Column> storedColumns) {
    if (primaryKey.isEmpty()) {
      storedColumns.add(Column.computed(KEY_DIGEST, Digest.ofFullValues()));
      return List.of(KEY_DIGEST);
    }
    if (subject == null
        || !primaryKey.contains(subject)
        || getColumnType(subject) != ColumnType.STRING) {
      return primaryKey;
    }
    storedColumns.add(Column.computed(KEY_DIGEST, Digest.ofFullValues(subject)));
    return primaryKey.stream().map(name -> name.equals(subject) ? KEY_DIGEST : name).toList();
  }

  /**
   * Reads {@code subject}. The word {@code none} names a column if the table has one of that name.
   */
  private @Nullable String readSubject() {
    boolean hasNoSubject =
        !columns.containsKey(NO_SUBJECT_VALUE)
            && table.readStringList("subject").stream()
                .map(TableDeclaration::toLowerCase)
                .toList()
                .equals(List.of(NO_SUBJECT_VALUE));
    return hasNoSubject
        ? TableDefinition.NO_SUBJECT
        : readColumnName(table, "subject", ColumnType.STRING, ColumnType.LONG);
  }

  private void readColumns() {
    Section declared = table.getSection("columns");
    if (declared.isEmpty() || declared.listKeys().size() > MAX_COLUMNS) {
      table.addError("columns", "must hold 1 to " + MAX_COLUMNS + " columns");
    }
    for (String name : declared.listKeys()) {
      if (!COLUMN_NAME_PATTERN.matcher(name).matches()) {
        declared.addError(name, "a column's name is a letter, then letters, digits or underscores");
      } else if (columns.containsKey(toLowerCase(name))) {
        declared.addError(name, "differs from another column only in case");
      }
      if (!declared.has(name)) {
        declared.addError(name, "needs a type");
      }
      String types =
          "one of string, long, decimal, decimal(SCALE), double, boolean, date, timestamp";
      columns.put(
          toLowerCase(name),
          declared
              .readValue(name, types, type -> parseColumn(name, toLowerCase(type)))
              .orElse(Column.optional(name, ColumnType.STRING)));
    }
  }

  private static Column parseColumn(String name, String type) {
    Matcher decimal = DECIMAL_PATTERN.matcher(type);
    if (decimal.matches() || type.equals("decimal")) {
      int scale = decimal.matches() ? Integer.parseInt(decimal.group(1)) : DEFAULT_SCALE;
      return new Column(name, ColumnType.DECIMAL, scale, false, false, null);
    }
    return Column.optional(name, ColumnType.valueOf(type.toUpperCase(Locale.ROOT)));
  }

  private MergeRule readMergeRule() {
    Section keep = table.getSection("keep");
    String orderColumn = readColumnName(keep, "by");
    String order = keep.readChoice("order", new String[] {"asc", "desc"}).orElse("asc");
    if (keep.has("order") && !keep.has("by")) {
      keep.addError("by", "is missing");
    }
    return orderColumn == null
        ? MergeRule.LAST_LOADED
        : new MergeRule(orderColumn, order.equals("desc"));
  }

  private TableDefinition.@Nullable Latest readLatest() {
    Section latest = table.getSection("latest");
    List<String> groupColumns = readColumnNames(latest, "per");
    String orderColumn = readColumnName(latest, "by");
    if (!latest.isEmpty() && (!latest.has("per") || !latest.has("by"))) {
      table.addError("latest", "needs both per and by, as in {per: [id], by: date}");
    }
    return orderColumn == null ? null : new TableDefinition.Latest(groupColumns, orderColumn);
  }

  private void checkSecureColumns(
      List<String> secureColumns, List<String> primaryKey, Set<String> plaintextColumns) {
    if (!secureColumns.isEmpty() && primaryKey.isEmpty()) {
      table.addError("secure", "needs an identity, so that the audit can say which rows were seen");
    }
    for (String name : secureColumns) {
      if (plaintextColumns.contains(name)) {
        table.addError(
            "secure", name + " can't be secure: it identifies, orders, dates or names rows");
      }
    }
  }

  private List<String> readColumnNames(Section section, String key) {
    List<String> columnNames = new ArrayList<>();
    for (String name : section.readStringList(key)) {
      Column column = columns.get(toLowerCase(name));
      if (column == null) {
        section.addError(key, name + " is not one of the table's columns");
      } else if (columnNames.contains(column.name())) {
        section.addError(key, name + " is named twice");
      } else {
        columnNames.add(column.name());
      }
    }
    return columnNames;
  }

  private @Nullable String readColumnName(Section section, String key, ColumnType... allowedTypes) {
    List<String> names = readColumnNames(section, key);
    if (names.isEmpty()) {
      return null;
    }
    if (names.size() > 1) {
      section.addError(key, "must name one column");
    } else if (allowedTypes.length > 0
        && !List.of(allowedTypes).contains(getColumnType(names.getFirst()))) {
      List<String> labels = Stream.of(allowedTypes).map(ColumnType::getLabel).toList();
      section.addError(key, "must name a " + String.join(" or ", labels) + " column");
    }
    return names.getFirst();
  }

  private ColumnType getColumnType(String column) {
    return requireNonNull(columns.get(toLowerCase(column))).type();
  }

  private static String toLowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
