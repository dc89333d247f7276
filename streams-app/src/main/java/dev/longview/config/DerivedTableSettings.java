package dev.longview.config;

import dev.longview.common.json.Json;
import dev.longview.schema.table.BuiltInTables;
import java.time.Duration;
import java.time.Period;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The declaration of a derived table. Its columns are known only once its query has been bound.
 *
 * @param primaryKey the setting {@code identity}; empty if all columns together identify a row
 * @param requirement the setting {@code requires}
 * @param refreshInterval null if the service doesn't refresh the table
 */
public record DerivedTableSettings(
    String name,
    Source source,
    List<String> primaryKey,
    @Nullable Requirement requirement,
    @Nullable Duration refreshInterval) {

  /** What computes the rows. */
  public sealed interface Source {}

  /** A user's query. */
  public record Query(String sql) implements Source {}

  /** A ready-made segment. */
  public record Segment(SegmentDefinition definition) implements Source {}

  /**
   * The coverage that a refresh needs.
   *
   * @param period it ends at the time of the refresh
   * @param tables the source tables that must cover it; empty for all
   */
  public record Requirement(Period period, List<String> tables) {}

  static boolean isDeclaredBy(Section table) {
    return table.has("query") || table.has("segment");
  }

  static List<DerivedTableSettings> readAll(Section tables) {
    return tables.listKeys().stream()
        .filter(name -> isDeclaredBy(tables.getSection(name)))
        .flatMap(name -> read(tables, name).stream())
        .toList();
  }

  /** Returns a digest of the settings that determine the table's rows. */
  public String computeDigest() {
    return Secrets.computeSha256(Json.write(Arrays.asList(source, primaryKey, requirement)));
  }

  private static Optional<DerivedTableSettings> read(Section tables, String name) {
    Section table = tables.getSection(name);
    TableDeclaration.checkName(tables, name);
    if (BuiltInTables.findByName(name).isPresent()) {
      tables.addError(name, "is a built-in table, so a derived table needs another name");
    }
    if (table.has("query") && table.has("segment")) {
      tables.addError(name, "has both query and segment; keep one of them");
    }
    rejectKey(table, "columns", "can't be set in a derived table, whose query gives its columns");
    rejectKey(
        table, "retention", "can't be set in a derived table, which follows that of its sources");
    Optional<Source> query = table.readText("query").map(Query::new);
    List<String> identity = table.readStringList("identity");
    if (identity.stream().map(column -> column.toLowerCase(Locale.ROOT)).distinct().count()
        < identity.size()) {
      table.addError("identity", "names a column twice");
    }
    boolean isSegment = table.has("segment");
    if (isSegment
        && !identity.isEmpty()
        && !String.join(",", identity).equalsIgnoreCase(SegmentDefinition.SUBJECT)) {
      table.addError("identity", "is always " + SegmentDefinition.PRIMARY_KEY + " in a segment");
    }
    Optional<Source> source = isSegment ? SegmentDefinition.read(table).map(Segment::new) : query;
    List<String> primaryKey = isSegment ? SegmentDefinition.PRIMARY_KEY : identity;
    Requirement requirement = readRequirement(table);
    Duration refreshInterval = table.readDuration("refresh").orElse(null);
    return source.map(
        value -> new DerivedTableSettings(name, value, primaryKey, requirement, refreshInterval));
  }

  private static void rejectKey(Section table, String key, String message) {
    if (table.has(key)) {
      table.ignoreKey(key);
      table.addError(key, message);
    }
  }

  private static @Nullable Requirement readRequirement(Section table) {
    Section requires = table.getSectionOrWrapScalar("requires", "period");
    if (table.has("requires") && !requires.has("period")) {
      requires.addError("period", "is missing");
    }
    List<String> tables =
        requires.readStringList("tables").stream()
            .map(name -> name.toLowerCase(Locale.ROOT))
            .toList();
    return requires
        .readValue("period", "a period such as 90 days or 12 months", DurationParser::parsePeriod)
        .map(period -> new Requirement(period, tables))
        .orElse(null);
  }
}
