package dev.longview.schema.parse;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.EventUnion;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Matches the names of a file's header, a JSON object or an Avro record to the columns of one
 * table. If several names match a column, the one with the best {@link Precedence} supplies it.
 */
public final class FieldNames {
  /** Maps a data view's column name to the Tracking Extract's name for the same column. */
  private static final Map<String, String> EXTRACT_NAMES =
      Map.of(
          "AccountID", "ClientID",
          "JobID", "SendID",
          "LinkName", "Alias",
          "TriggeredSendCustomerKey", "TriggeredSendExternalKey",
          "SMTPBounceReason", "BounceReason",
          "EmailSubject", "Subject",
          "DeliveredTime", "SentTime");

  /** How a name matches a column, best first. */
  public enum Precedence {
    /** Equal except for case. Only this distinguishes the columns {@code a_b} and {@code ab}. */
    EXACT,
    /** Equal after {@link #normalizeName}. */
    NORMALIZED,
    /** Another source's name for a column of a built-in table. */
    ALIAS
  }

  /** The index of the column that a name matches. */
  public record Match(int column, Precedence precedence) {}

  private final TableDefinition table;
  private final Map<String, Match> matchesByLowerCaseName = new HashMap<>();
  private final Map<String, Match> matchesByNormalizedName = new HashMap<>();

  public FieldNames(TableDefinition table) {
    this.table = table;
    boolean isBuiltIn = BuiltInTables.isBuiltIn(table);
    for (int index = 0; index < table.columns().size(); index++) {
      Column column = table.columns().get(index);
      if (!column.isVisible()) {
        continue;
      }
      matchesByLowerCaseName.put(
          column.name().toLowerCase(Locale.ROOT), new Match(index, Precedence.EXACT));
      matchesByNormalizedName.merge(
          normalizeName(column.name()),
          new Match(index, Precedence.NORMALIZED),
          (existing, added) -> existing.precedence() == Precedence.ALIAS ? added : existing);
      String alias = EXTRACT_NAMES.get(column.name());
      if (isBuiltIn && alias != null) {
        matchesByNormalizedName.putIfAbsent(
            normalizeName(alias), new Match(index, Precedence.ALIAS));
      }
    }
  }

  /** Returns the letters and digits of {@code name}, in lower case. */
  public static String normalizeName(String name) {
    StringBuilder normalized = new StringBuilder();
    name.codePoints()
        .filter(Character::isLetterOrDigit)
        .map(Character::toLowerCase)
        .forEach(normalized::appendCodePoint);
    return normalized.toString();
  }

  /** Whether {@code match} supplies an event's AccountID from a client id. */
  public boolean isClientId(@Nullable Match match) {
    return match != null
        && match.precedence() == Precedence.ALIAS
        && match.column() == EventUnion.ACCOUNT_ID_INDEX
        && table.isEventTable();
  }

  /** Returns the column that {@code name} matches, or null if there is none. */
  public @Nullable Match findColumn(String name) {
    Match exactMatch = matchesByLowerCaseName.get(name.toLowerCase(Locale.ROOT));
    return exactMatch != null ? exactMatch : matchesByNormalizedName.get(normalizeName(name));
  }

  /**
   * Returns, for each column, the indexes of the {@code names} that match it best. More than one
   * index means that the column is given twice.
   */
  public List<List<Integer>> matchFields(List<String> names) {
    List<List<Integer>> indexesByColumn = new ArrayList<>();
    table.columns().forEach(_ -> indexesByColumn.add(new ArrayList<>()));
    Map<Integer, Precedence> bestByColumn = new HashMap<>();
    for (int index = 0; index < names.size(); index++) {
      Match match = findColumn(names.get(index));
      if (match == null) {
        continue;
      }
      Precedence best = bestByColumn.get(match.column());
      int comparison = best == null ? -1 : match.precedence().compareTo(best);
      if (comparison < 0) {
        bestByColumn.put(match.column(), match.precedence());
        indexesByColumn.get(match.column()).clear();
      }
      if (comparison <= 0) {
        indexesByColumn.get(match.column()).add(index);
      }
    }
    return indexesByColumn;
  }

  /** Returns every normalized name that matches a column. */
  public List<String> listNormalizedNames() {
    return List.copyOf(matchesByNormalizedName.keySet());
  }
}
