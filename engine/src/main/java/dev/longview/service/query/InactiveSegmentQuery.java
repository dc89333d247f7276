package dev.longview.service.query;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageRequirement;
import dev.longview.service.coverage.MissingCoverage;
import dev.longview.service.query.sql.RowLimits;
import dev.longview.service.query.view.NarrowedPeopleQuery;
import dev.longview.service.query.view.OpenEvents;
import dev.longview.storage.metadata.Days;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the segment of inactive subscribers (the win-back segment), if the history covers the
 * window.
 */
public final class InactiveSegmentQuery {
  private final Snapshot snapshot;
  private final Coverage coverage;
  private final InactiveSegmentRequest request;
  private final Days window;
  private final SegmentQuery segment;

  private InactiveSegmentQuery(
      Snapshot snapshot, Coverage coverage, InactiveSegmentRequest request) {
    this.snapshot = snapshot;
    this.request = request;
    segment = new SegmentQuery(snapshot, coverage, request.toDefinition());
    this.coverage = segment.getCoverage();
    window = segment.computeWindow();
  }

  /**
   * Computes the segment for {@code request}.
   *
   * @throws DataUnavailableException if required days are missing and gaps are not allowed; the
   *     message names the days and the remedy
   */
  public static InactiveSegment computeSegment(
      Snapshot snapshot, Coverage coverage, InactiveSegmentRequest request) {
    return computeSegment(snapshot, coverage, request, OptionalLong.empty());
  }

  /**
   * With a {@code rowLimit}, {@link InactiveSegment#MEMBERS_QUERY} has at most one row more than
   * that limit.
   */
  static InactiveSegment computeSegment(
      Snapshot snapshot, Coverage coverage, InactiveSegmentRequest request, OptionalLong rowLimit) {
    return new InactiveSegmentQuery(snapshot, coverage, request).computeSegment(rowLimit);
  }

  private InactiveSegment computeSegment(OptionalLong rowLimit) {
    CoverageRequirement requirement = segment.getRequirement();
    List<MissingCoverage> blockingGaps = requirement.listMissing(coverage);
    if (!blockingGaps.isEmpty() && !request.allowGaps()) {
      throw new DataUnavailableException(
          formatGapError(blockingGaps),
          Option.ALLOW_GAPS.createProblem(
              "The history lacks days of the period %s:\n%s"
                  .formatted(
                      window, MissingCoverage.formatList(blockingGaps, coverage.getToday()))));
    }
    List<TableDefinition> otherTables =
        BuiltInTables.EVENTS.stream()
            .filter(table ->
                !requirement.tables().contains(table)
                    && coverage.findTable(table.name()).isPresent())
            .toList();
    List<MissingCoverage> nonBlockingGaps =
        new CoverageRequirement(otherTables, requirement.from(), requirement.end())
            .listMissing(coverage);
    List<Notice> warnings = segment.checkEvents("--allow-gaps");
    createTables(snapshot, segment.getSql(), rowLimit);
    return snapshot
        .queryFirst(
            """
            SELECT count(SubscriberKey), count(SubscriberKey) FILTER (inactive),
              count(*) - count(SubscriberKey),
              count(SubscriberKey) FILTER (unknown_bounce AND NOT bounced),
              count(SubscriberKey) FILTER (flagged_only)
            FROM temp.inactive_base
            """,
            row ->
                new InactiveSegment(
                    request,
                    window,
                    segment.getSql().fromSubscribers(),
                    row.getLong(1),
                    row.getLong(2),
                    row.getLong(3),
                    row.getLong(4),
                    row.getLong(5),
                    blockingGaps,
                    nonBlockingGaps,
                    warnings))
        .orElseThrow();
  }

  /**
   * Stores the base population in {@code temp.inactive_base}, where only an inactive person's times
   * are exact, and creates the view {@code temp.inactive_members}, whose counts of sends are exact
   * too.
   */
  static void createTables(Snapshot snapshot, SegmentSql sql, OptionalLong rowLimit) {
    Optional<NarrowedPeopleQuery> narrowed = sql.findNarrowedQuery(snapshot);
    narrowed.ifPresent(people -> people.listSetupStatements().forEach(snapshot::execute));
    String baseQuery =
        narrowed
            .map(people -> sql.buildBaseQuery(true, people.buildSql()))
            .orElseGet(() -> OpenEvents.bindCurrentRows(snapshot, sql.buildBaseQuery(true)));
    snapshot.execute("CREATE OR REPLACE TEMP TABLE inactive_base AS " + baseQuery);
    String membersQuery =
        "FROM temp.inactive_base WHERE inactive AND SubscriberKey IS NOT NULL"
            + RowLimits.buildLimitClause(rowLimit)
                .map(limit -> " ORDER BY SubscriberKey" + limit)
                .orElse("");
    snapshot.execute(
        "CREATE OR REPLACE TEMP VIEW inactive_members AS "
            + narrowed
                .map(people -> people.buildExactSendsQuery(membersQuery))
                .orElse(membersQuery));
  }

  /** Describes the longest window of whole months that is covered and ends at {@code at} or now. */
  private Optional<String> describeLongestWindow(@Nullable LocalDate at) {
    LocalDate end = Objects.requireNonNullElse(at, coverage.getToday());
    return segment
        .createRequirement(at)
        .findEarliestCoveredStart(coverage)
        .flatMap(start ->
            IntStream.rangeClosed(1, request.months())
                .filter(months -> !end.minusMonths(months).isBefore(start))
                .boxed()
                .max(Comparator.naturalOrder()))
        .map(months ->
            "The longest window that can be answered begins on %s: --months %d%s."
                .formatted(
                    end.minusMonths(months),
                    months,
                    Objects.equals(at, request.at()) ? "" : ", without --at"));
  }

  private String formatGapError(List<MissingCoverage> gaps) {
    return "Can't say who was inactive from %s to %s, because the history lacks days:\n%s\n%s\n%s"
        .formatted(
            window.from(),
            window.to(),
            MissingCoverage.formatList(gaps, coverage.getToday()),
            describeLongestWindow(request.at())
                .or(() -> describeLongestWindow(null))
                .orElse("Not even the last month can be answered."),
            "--allow-gaps answers anyway, and counts as inactive anyone active only on those days.");
  }
}
