package dev.longview.service.query;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Settings;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.encryption.ColumnCipher;
import dev.longview.runtime.encryption.KeyringManager;
import dev.longview.runtime.encryption.RevealedRows;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.ResultBuilder;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageReader;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.MissingCoverage;
import dev.longview.service.output.Output;
import dev.longview.service.query.sql.ErrorPositions;
import dev.longview.service.query.sql.UserQuery;
import dev.longview.service.query.sql.Views;
import dev.longview.service.query.view.MissingOpens;
import dev.longview.storage.metadata.RefreshState;
import dev.longview.storage.metadata.RetainedVersions;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs SQL and the built-in queries. Each operation reads one consistent snapshot, writes its rows
 * to an {@link Output}, and throws {@link DataUnavailableException} if there is no history.
 */
public final class QueryService {

  private final HistoryRuntime runtime;

  public QueryService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Runs one read-only query, within {@code sql.timeout}. The result has a warning for each gap in
   * the tables that it reads. If {@code output} has a row limit, the query stops there. Revealed
   * values are recorded in the audit log before {@code output} receives them.
   *
   * @throws InvalidInputException if the query is invalid, or is not a read of the history's views
   * @throws DataUnavailableException if the selected version is not retained, or the required
   *     coverage is missing
   */
  public OperationResult<SqlSummary> runSql(SqlRequest request, Output output) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          // This starts Kafka, which closes a read-only read model, so it must precede the
          // snapshot.
          UnaryOperator<Rows> decryption = createDecryption(request.revealingUser());
          SqlSummary summary;
          try {
            summary =
                runtime
                    .getReadModel()
                    .read(snapshot -> executeSql(snapshot, request, decryption, output));
          } catch (InvalidInputException e) {
            throw ErrorPositions.locateUnknownName(e, request.sql());
          }
          for (Gap gap : summary.gaps()) {
            result.addNotice(
                Notice.warning(
                    "%s has a %s, %s.".formatted(gap.table(), gap.formatKind(), gap.days()),
                    "See `longview status`."));
          }
          return summary;
        });
  }

  /**
   * Writes the subscribers who have neither opened nor clicked in the request's window, sorted by
   * SubscriberKey. The returned counts are those of the complete segment, even if {@code output}
   * has a row limit.
   *
   * @throws DataUnavailableException if the history doesn't cover the window and the request
   *     doesn't allow gaps; nothing is written
   */
  public OperationResult<InactiveSegment> listInactiveSubscribers(
      InactiveSegmentRequest request, Output output) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
            Coverage coverage =
                CoverageReader.read(snapshot, runtime.getClock().instant(), BuiltInTables.EVENTS);
            InactiveSegment segment =
                InactiveSegmentQuery.computeSegment(
                    snapshot, coverage, request, output.getRowLimit());
            long previouslyEscapedCount = output.getEscapedValueCount();
            output.write(snapshot, InactiveSegment.MEMBERS_QUERY);
            segment.formatSummary().forEach(line -> result.addNotice(Notice.note(line)));
            segment.warnings().forEach(result::addNotice);
            warnOfGaps(
                "This answer may be wrong, because the history lacks days:",
                segment.ignoredGaps(),
                coverage,
                result);
            warnOfGaps(
                "The segment is unaffected, but other columns may be incomplete:",
                segment.nonBlockingGaps(),
                coverage,
                result);
            // The key is the only column that can look like a formula.
            warnOfEscapedKeys(output.getEscapedValueCount() - previouslyEscapedCount, result);
            return segment;
          }
        });
  }

  /**
   * Writes the events of one person, oldest first, and returns the row count. {@code subscriberKey}
   * may also be an email address or a mobile number, and an unknown one has no rows.
   */
  public OperationResult<Long> listSubscriberEvents(String subscriberKey, Output output) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
            long rowCount =
                output.write(
                    snapshot,
                    SubscriberTimeline.buildQuery(snapshot, subscriberKey, result::addNotice));
            if (rowCount > 0) {
              MissingOpens.find(snapshot)
                  .map(missing ->
                      missing.toWarning("reopen events may be missing", snapshot.getZone()))
                  .ifPresent(result::addNotice);
            } else {
              result.addNotice(Notice.note("The history has no event of that SubscriberKey."));
            }
            return rowCount;
          }
        });
  }

  private @Nullable UnaryOperator<Rows> createDecryption(@Nullable String revealingUser) {
    if (revealingUser == null) {
      return null;
    }
    ColumnCipher cipher = new KeyringManager(runtime).createColumnCipher();
    return rows -> new RevealedRows(rows, cipher, runtime, revealingUser);
  }

  private SqlSummary executeSql(
      Snapshot snapshot,
      SqlRequest request,
      @Nullable UnaryOperator<Rows> decryption,
      Output output) {
    Settings settings = runtime.getSettings();
    RetainedVersions retained = runtime.getRetainedVersions(snapshot.getMetadataStore());
    Views views =
        new Views(
            snapshot,
            settings.listDefinitions(),
            retained,
            request.version().resolveRevisions(retained, settings.zone()),
            decryption == null ? ColumnMasking.MASKED : ColumnMasking.STORED_TEXT);
    UserQuery query = new UserQuery(snapshot, views, request.sql(), settings.queryTimeout());
    views.listWarnings().forEach(runtime::reportNotice);
    for (String table : query.getTablesRead()) {
      RefreshState.listWarnings(snapshot.getMetadataStore(), table).forEach(runtime::reportNotice);
    }
    List<Gap> gaps =
        QueryCoverage.checkTables(
            snapshot,
            runtime.getClock().instant(),
            views.listTablesRead(),
            request.requiredCoverage());
    return new SqlSummary(query.writeTo(output, decryption), gaps);
  }

  private static void warnOfGaps(
      String heading, List<MissingCoverage> gaps, Coverage coverage, ResultBuilder result) {
    if (!gaps.isEmpty()) {
      // Each item of the list has its own remedy.
      String text = heading + "\n" + MissingCoverage.formatList(gaps, coverage.getToday());
      result.addNotice(new Notice(Notice.Level.WARNING, text, null));
    }
  }

  /** Marketing Cloud would import a key that CSV escaping has changed as a new contact. */
  private static void warnOfEscapedKeys(long escapedKeyCount, ResultBuilder result) {
    if (escapedKeyCount > 0) {
      result.addNotice(
          Notice.warning(
              "Keys that look like spreadsheet formulas got an apostrophe (%d of them)."
                  .formatted(escapedKeyCount),
              "To import this file into a data extension, write it with --exact."));
    }
  }
}
