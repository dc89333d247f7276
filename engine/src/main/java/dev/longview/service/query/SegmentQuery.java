package dev.longview.service.query;

import static dev.longview.schema.table.BuiltInTables.CLICKS;
import static dev.longview.schema.table.BuiltInTables.OPENS;
import static dev.longview.schema.table.BuiltInTables.SENT;
import static dev.longview.schema.table.BuiltInTables.SUBSCRIBERS;
import static dev.longview.schema.table.BuiltInTables.UNSUBSCRIBES;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.common.text.TextWrapper;
import dev.longview.config.SegmentDefinition;
import dev.longview.config.SegmentDefinition.Kind;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageReader;
import dev.longview.service.coverage.CoverageRequirement;
import dev.longview.service.coverage.MissingCoverage;
import dev.longview.service.query.view.MissingOpens;
import dev.longview.service.query.view.OpenEvents;
import dev.longview.service.query.view.SubscriberAggregateQuery;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A ready-made segment on one snapshot at one instant: its SQL, and the coverage that it needs. The
 * command {@code inactive} and derived tables both use it.
 */
public final class SegmentQuery {
  private final Snapshot snapshot;
  private final Coverage coverage;
  private final SegmentDefinition definition;
  private final SegmentSql sql;

  SegmentQuery(Snapshot snapshot, Coverage coverage, SegmentDefinition definition) {
    this.snapshot = snapshot;
    this.coverage = coverage.selectUnit(definition.businessUnit());
    this.definition = definition;
    boolean fromSubscribers =
        snapshot.queryLong("SELECT count(*) FROM (FROM subscribers LIMIT 1)") > 0;
    sql = new SegmentSql(definition, coverage.getToday(), snapshot.getZone(), fromSubscribers);
  }

  /**
   * Prepares the segment whose periods end at {@code now}, unless the definition has {@code at}.
   */
  public static SegmentQuery create(Snapshot snapshot, SegmentDefinition definition, Instant now) {
    return new SegmentQuery(
        snapshot, CoverageReader.read(snapshot, now, BuiltInTables.EVENTS), definition);
  }

  /**
   * Returns the query for the members, one row for each {@link SegmentDefinition#PRIMARY_KEY}. Pass
   * it to {@link dev.longview.service.query.sql.Views#addView}, which binds its table names.
   */
  public String buildSql() {
    return sql.buildMembersQuery();
  }

  /** Returns the tables and the period in which a missing row could change the result. */
  public CoverageRequirement getRequirement() {
    return createRequirement(definition.at());
  }

  /**
   * Checks {@link #getRequirement} for the segment's business unit, and the other preconditions of
   * a derived table. Returns the warnings for the result.
   *
   * @throws DataUnavailableException if the history can't answer, unless the definition allows gaps
   */
  public List<Notice> checkCoverage() {
    if (!sql.fromSubscribers()
        && (definition.kind() == Kind.NEW || definition.kind() == Kind.NEVER_ENGAGED)) {
      throw new DataUnavailableException(
          "The segment %s needs each person's DateJoined, but the table subscribers is empty. Load or pull the subscribers."
              .formatted(definition.kind().getSettingName()));
    }
    List<Notice> warnings = new ArrayList<>();
    List<MissingCoverage> gaps = getRequirement().listMissing(coverage);
    if (!gaps.isEmpty()) {
      String text =
          "The segment needs %s, and the history lacks days:\n%s"
              .formatted(computeWindow(), MissingCoverage.formatList(gaps, coverage.getToday()));
      if (!definition.allowGaps()) {
        throw new DataUnavailableException(text);
      }
      warnings.add(new Notice(Notice.Level.WARNING, text, null));
    }
    warnings.addAll(checkEvents("allow_gaps: true"));
    return warnings;
  }

  SegmentSql getSql() {
    return sql;
  }

  /** Returns the coverage of the segment's business unit. */
  Coverage getCoverage() {
    return coverage;
  }

  /** Returns the days of the longest period. */
  Days computeWindow() {
    LocalDate at = definition.at();
    return new Days(getRequirement().from(), at == null ? coverage.getToday() : at.minusDays(1));
  }

  /** Returns the coverage that the longest period needs if it ends at {@code at}, or now. */
  CoverageRequirement createRequirement(@Nullable LocalDate at) {
    return new CoverageRequirement(
        BuiltInTables.ALL.stream().filter(this::affectsMembership).toList(),
        Objects.requireNonNullElse(at, coverage.getToday()).minus(definition.getLongestPeriod()),
        at == null ? coverage.getNow().toInstant() : toStartOfDay(at));
  }

  /**
   * Returns the reasons other than coverage for which an active person may count as inactive.
   *
   * @param allowGapsOption the name of that option in the caller's interface
   * @throws DataUnavailableException if events lack the business unit and gaps are not allowed
   */
  List<Notice> checkEvents(String allowGapsOption) {
    if (!readsActivity()) {
      return List.of();
    }
    Optional<Notice> missingUnitWarning = findMissingUnitWarning();
    if (missingUnitWarning.isPresent() && !definition.allowGaps()) {
      throw new DataUnavailableException(
          "%s %s %s answers anyway."
              .formatted(
                  missingUnitWarning.get().text(),
                  missingUnitWarning.get().remedy(),
                  allowGapsOption),
          Option.ALLOW_GAPS.createProblem(
              missingUnitWarning.get().text() + " " + missingUnitWarning.get().remedy()));
    }
    return Stream.of(findMissingOpensWarning(), missingUnitWarning)
        .flatMap(Optional::stream)
        .toList();
  }

  private boolean readsActivity() {
    return definition.kind() != Kind.SEND_FREQUENCY && definition.kind() != Kind.NEW;
  }

  /** Whether a row missing from {@code table} could change the segment's membership. */
  private boolean affectsMembership(TableDefinition table) {
    if (table.equals(SUBSCRIBERS)) {
      return true;
    }
    if (table.equals(SENT)) {
      return !sql.fromSubscribers()
          || definition.minSends() > 0
          || definition.businessUnit() != null
          || (definition.humanOnly() && readsActivity())
          || definition.kind() == Kind.SEND_FREQUENCY
          || definition.kind() == Kind.NEVER_ENGAGED;
    }
    if (table.equals(UNSUBSCRIBES)) {
      return definition.mailableOnly()
          && (!sql.fromSubscribers() || coverage.findTable(table.name()).isPresent());
    }
    return readsActivity()
        && (table.equals(CLICKS) || (table.equals(OPENS) && !definition.clicksOnly()));
  }

  /**
   * Without an end, a unit or flags, last_opens has each person's last open, so no repeat open
   * matters.
   */
  private Optional<Notice> findMissingOpensWarning() {
    LocalDate at = definition.at();
    boolean selectsOpens = definition.businessUnit() != null || definition.humanOnly();
    if (at == null && !selectsOpens) {
      return Optional.empty();
    }
    return MissingOpens.find(snapshot)
        .filter(missing ->
            selectsOpens || (at != null && toStartOfDay(at).isBefore(missing.receivedUntil())))
        .map(missing ->
            missing.toWarning(
                !definition.clicksOnly()
                        && toStartOfDay(computeWindow().from()).isBefore(missing.completeFrom())
                    ? "This answer may list people who opened an email again in the window"
                    : "The segment is unaffected, but LastOpen may be too early",
                snapshot.getZone()));
  }

  private Optional<Notice> findMissingUnitWarning() {
    if (definition.businessUnit() == null) {
      return Optional.empty();
    }
    String query =
        "SELECT count(*) FROM (%s) WHERE %s IS NULL AND EventDate >= %s AND %s"
            .formatted(
                definition.clicksOnly()
                    ? "FROM clicks"
                    : "FROM clicks UNION ALL BY NAME FROM open_events",
                SubscriberAggregateQuery.BUSINESS_UNIT,
                sql.buildStartLiteral(definition.getLongestPeriod()),
                sql.buildEndCondition("EventDate"));
    long eventCount = snapshot.queryLong(OpenEvents.bindCurrentRows(snapshot, query));
    return eventCount == 0
        ? Optional.empty()
        : Optional.of(
            Notice.warning(
                TextWrapper.format(
                    "The segment of one business unit may list active people, because %,d opens and clicks in the window have no AccountID or OYBAccountID.",
                    eventCount),
                "Load those events again with these columns."));
  }

  private Instant toStartOfDay(LocalDate day) {
    return day.atStartOfDay(snapshot.getZone()).toInstant();
  }
}
