package dev.longview.schema.table;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The schema and merge configuration of a table.
 *
 * @param primaryKey the required columns that form a row's key, in key order
 * @param eventTime the timestamp or date column that holds a row's event time, if any
 * @param subject the column that identifies a person, which erasure matches case-insensitively;
 *     null if only the column names indicate it, or {@link #NO_SUBJECT}
 * @param sourceTable for a secondary table, the table whose rows are also merged into it; both have
 *     the same columns
 * @param latest non-null if queries return only the latest of the stored rows
 * @param partitionBy the column that orders the read model and partitions Parquet exports
 * @param onDemand whether this is one of {@link BuiltInTables#ON_DEMAND}
 * @param derived whether its rows are the result of a query, and only a refresh writes them
 */
public record TableDefinition(
    String name,
    List<Column> columns,
    @JsonProperty("identity") List<String> primaryKey,
    @JsonProperty("keep") MergeRule mergeRule,
    @Nullable String eventTime,
    @Nullable String subject,
    @JsonProperty("fed_by") @Nullable String sourceTable,
    @Nullable Latest latest,
    @Nullable String partitionBy,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean onDemand,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean derived) {

  /** The {@code subject} of a table that is declared to have no rows about people. */
  public static final String NO_SUBJECT = "";

  /**
   * Among rows with equal {@code per} columns, queries return the one with the highest {@code by}.
   */
  public record Latest(List<String> per, String by) {}

  public TableDefinition {
    columns = List.copyOf(columns);
    primaryKey = List.copyOf(primaryKey);
  }

  /** Creates a table that is neither {@link #onDemand} nor {@link #derived}. */
  public TableDefinition(
      String name,
      List<Column> columns,
      List<String> primaryKey,
      MergeRule mergeRule,
      @Nullable String eventTime,
      @Nullable String subject,
      @Nullable String sourceTable,
      @Nullable Latest latest,
      @Nullable String partitionBy) {
    this(
        name,
        columns,
        primaryKey,
        mergeRule,
        eventTime,
        subject,
        sourceTable,
        latest,
        partitionBy,
        false,
        false);
  }

  /**
   * Creates a derived table.
   *
   * @param subject non-null only if every row is known to hold nothing but that person's data
   */
  public static TableDefinition ofDerived(
      String name, List<Column> columns, List<String> primaryKey, @Nullable String subject) {
    return new TableDefinition(
        name,
        columns,
        primaryKey,
        MergeRule.LAST_LOADED,
        null,
        subject,
        null,
        null,
        null,
        false,
        true);
  }

  /**
   * Whether a person's data may be in any row and in any form, so that no column shows which rows
   * an erasure must remove.
   */
  public boolean needsReevaluationOnErasure() {
    return derived && subject == null;
  }

  /** Creates a table with only columns, a primary key and a merge rule. */
  public static TableDefinition of(
      String name, List<Column> columns, List<String> primaryKey, MergeRule mergeRule) {
    return new TableDefinition(name, columns, primaryKey, mergeRule, null, null, null, null, null);
  }

  /**
   * Returns the index of {@code column}, matched case-insensitively, or -1 if there is no such
   * column.
   */
  public int indexOf(@Nullable String column) {
    for (int index = 0; index < columns.size(); index++) {
      if (columns.get(index).name().equalsIgnoreCase(column)) {
        return index;
      }
    }
    return -1;
  }

  public Column getColumn(String column) {
    int index = indexOf(column);
    if (index < 0) {
      throw new IllegalArgumentException("Table " + name + " has no column " + column);
    }
    return columns.get(index);
  }

  /** Lists the visible columns and the key digests. */
  public List<Column> listExternalColumns() {
    return columns.stream().filter(column -> !column.isInternal()).toList();
  }

  public List<Column> listVisibleColumns() {
    return columns.stream().filter(Column::isVisible).toList();
  }

  /** Whether this is one of {@link BuiltInTables#EVENTS}, or a secondary table of one. */
  @JsonIgnore
  public boolean isEventTable() {
    return eventTime != null && !onDemand && BuiltInTables.isBuiltIn(this);
  }

  /** Whether a source may omit the required {@code columnName}, which then gets a default value. */
  public boolean hasDefault(String columnName) {
    return OnDemandTables.hasDefault(this, columnName);
  }

  public boolean hasSecureColumns() {
    return columns.stream().anyMatch(Column::secure);
  }

  /**
   * Returns the plaintext definition: the table as sources supply it, before its secure columns are
   * encrypted.
   */
  public TableDefinition toPlaintext() {
    List<Column> plaintextColumns =
        columns.stream()
            .map(c -> new Column(c.name(), c.type(), c.scale(), c.required(), false, c.digest()))
            .toList();
    return new TableDefinition(
        name,
        plaintextColumns,
        primaryKey,
        mergeRule,
        eventTime,
        subject,
        sourceTable,
        latest,
        partitionBy,
        onDemand,
        derived);
  }

  public List<Column> listKeyColumns() {
    return primaryKey.stream().map(this::getColumn).toList();
  }
}
