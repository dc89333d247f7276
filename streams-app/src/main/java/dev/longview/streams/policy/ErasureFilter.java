package dev.longview.streams.policy;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.RejectionTokens;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/**
 * Matches the rows of one table that would reintroduce an erased subject, by the rule of {@link
 * SubjectNames}. A row matches if it is dated up to the erasure, or has no date. Not thread-safe.
 */
public final class ErasureFilter {
  private record PersonColumn(int index, Kind kind, boolean isOwnKey) {}

  private final TableDefinition table;
  private final ErasureIndex index;
  private final SubjectDigests digests;

  /** Key columns come first. */
  private final List<PersonColumn> columns = new ArrayList<>();

  private final int[] columnIndexes;

  /** Equal for tables whose person columns have the same meaning. */
  private final int layoutHash;

  private final int format1SubscriberIdIndex;
  private final int dateIndex;

  ErasureFilter(TableDefinition table, ErasureIndex index, HistoryManifest manifest) {
    this.table = table;
    this.index = index;
    digests = new SubjectDigests(manifest);
    if (!index.isEmpty()) {
      List<String> ownKeyColumns = SubjectNames.listOwnKeyColumns(table);
      for (Kind kind : Kind.values()) {
        for (String name : SubjectNames.listColumns(table, kind)) {
          columns.add(new PersonColumn(table.indexOf(name), kind, ownKeyColumns.contains(name)));
        }
      }
    }
    boolean builtIn = BuiltInTables.isBuiltIn(table);
    format1SubscriberIdIndex =
        builtIn && index.hasFormat1Requests() ? table.indexOf(BuiltInTables.SUBSCRIBER_ID) : -1;
    columnIndexes = columns.stream().mapToInt(PersonColumn::index).toArray();
    layoutHash =
        (builtIn
                + columns.stream()
                    .map(column -> column.kind() + " " + column.isOwnKey())
                    .toList()
                    .toString())
            .hashCode();
    dateIndex = table.indexOf(SubjectNames.findDateColumn(table));
  }

  public boolean rejects(Row row) {
    if (columns.isEmpty()) {
      return false;
    }
    Predicate<ErasureRequest> coversRow =
        request ->
            dateIndex < 0
                || row.isNull(dateIndex)
                || request.bounds().covers(table.name(), row.getEpochMillis(dateIndex));
    return (hasErasedIdentifier(row)
            && matches(column -> Objects.toString(row.get(column), ""), coversRow))
        || matchesDatedId(row);
  }

  /** Whether {@code row} has no key, and was erased under a SubscriberID that others have had. */
  private boolean matchesDatedId(Row row) {
    if (dateIndex < 0 || row.isNull(dateIndex)) {
      return false;
    }
    for (PersonColumn column : columns) {
      if (row.isNull(column.index())
          || !(column.isOwnKey() || column.kind() == Kind.SUBSCRIBER_ID)) {
        continue;
      }
      String value = String.valueOf(row.get(column.index()));
      if (isOwnKey(column, value)) {
        return false;
      }
      if (column.kind() == Kind.SUBSCRIBER_ID
          && digests.anyMatch(
              index,
              Kind.KEY,
              DatedSubscriberId.formatKey(value, row.getEpochMillis(dateIndex)),
              _ -> true)) {
        return true;
      }
    }
    return false;
  }

  /** Whether an erasure of any date matches {@code row}. */
  private boolean hasErasedIdentifier(Row row) {
    NegativeCache cache = index.getNegativeCache();
    long hash = cache.computeHash(row, columnIndexes, layoutHash);
    if (cache.contains(hash)) {
      return false;
    }
    boolean erased = matches(column -> Objects.toString(row.get(column), ""), _ -> true);
    if (!erased) {
      cache.add(hash);
    }
    return erased;
  }

  /**
   * Whether a dead letter would identify an erased subject. Its date is ignored, because it is
   * unreliable.
   */
  public boolean rejects(Rejection rejection) {
    if (columns.isEmpty()) {
      return false;
    }
    IntFunction<String> fieldByColumn =
        column -> rejection.fields().getOrDefault(table.columns().get(column).name(), "");
    if (matches(fieldByColumn, _ -> true)) {
      return true;
    }
    // The fields may be shifted or merged, so an identifier can be anywhere in the row.
    boolean hasOwnKey =
        columns.stream().anyMatch(column -> isOwnKey(column, fieldByColumn.apply(column.index())));
    List<Kind> kinds =
        hasOwnKey ? List.of(Kind.KEY) : List.of(Kind.KEY, Kind.EMAIL_ADDRESS, Kind.MOBILE_NUMBER);
    return RejectionTokens.listTokens(rejection).stream()
        .anyMatch(token ->
            kinds.stream().anyMatch(kind -> digests.anyMatch(index, kind, token, _ -> true)));
  }

  private static boolean isOwnKey(PersonColumn column, String value) {
    return column.isOwnKey() && !SubjectNames.stripWhiteSpace(value).isEmpty();
  }

  private boolean matches(IntFunction<String> valueByColumn, Predicate<ErasureRequest> predicate) {
    boolean hasOwnKey = false;
    for (PersonColumn column : columns) {
      if (hasOwnKey && column.kind() != Kind.KEY) {
        break;
      }
      String value = valueByColumn.apply(column.index());
      if (digests.anyMatch(index, column.kind(), value, predicate)) {
        return true;
      }
      hasOwnKey |= isOwnKey(column, value);
    }
    // Format 1 stored only the SubscriberID for the other keys that a subject had used.
    return hasOwnKey
        && format1SubscriberIdIndex >= 0
        && digests.anyMatch(
            index,
            Kind.SUBSCRIBER_ID,
            valueByColumn.apply(format1SubscriberIdIndex),
            predicate.and(ErasureRequest::isFromFormat1));
  }
}
