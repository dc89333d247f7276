package dev.longview.service.version;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TextWrapper;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.UnusedTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ResultBuilder;
import dev.longview.service.output.Output;
import dev.longview.storage.metadata.RefreshState;
import dev.longview.storage.metadata.RetainedVersions;
import java.util.Locale;

/** Resolves a {@link DeltaRequest} in one snapshot, and writes its changes. */
final class DeltaReader {
  private static final String ALL_ROWS_SUFFIX = "_all";

  private final Snapshot snapshot;
  private final RetainedVersions retained;
  private final DeltaRequest request;

  DeltaReader(Snapshot snapshot, RetainedVersions retained, DeltaRequest request) {
    this.snapshot = snapshot;
    this.retained = retained;
    this.request = request;
  }

  DeltaSummary writeTo(Output output, ResultBuilder result) {
    Delta delta = resolveDelta();
    String query =
        UnusedTables.bindRevisions(snapshot, delta.table(), delta.buildQuery(ColumnMasking.MASKED));
    long writtenCount = output.write(snapshot, query);
    long changeCount =
        output.isTruncated()
            ? snapshot.queryLong("SELECT count(*) FROM (" + query + ")")
            : writtenCount;
    DeltaSummary summary =
        new DeltaSummary(delta.fromVersion(), delta.toVersion(), changeCount, writtenCount);
    RefreshState.listWarnings(snapshot.getMetadataStore(), delta.table().name())
        .forEach(result::addNotice);
    addNotices(summary, result);
    return summary;
  }

  DeltaCounts countChanges() {
    Delta delta = resolveDelta();
    return snapshot
        .queryFirst(
            """
            SELECT count(*) FILTER (_change = 'insert'), count(*) FILTER (_change = 'update'),
              count(*) FILTER (_change = 'delete')
            FROM (%s)
            """
                .formatted(delta.buildQuery(ColumnMasking.MASKED)),
            row ->
                new DeltaCounts(
                    delta.table().name(),
                    delta.fromVersion(),
                    delta.toVersion(),
                    row.getLong(1),
                    row.getLong(2),
                    row.getLong(3)))
        .orElseThrow();
  }

  private Delta resolveDelta() {
    String name = request.table();
    boolean allRows = name.toLowerCase(Locale.ROOT).endsWith(ALL_ROWS_SUFFIX);
    TableDefinition table =
        UnusedTables.getTable(
            snapshot, allRows ? name.substring(0, name.length() - ALL_ROWS_SUFFIX.length()) : name);
    long fromVersion = resolveStartVersion();
    String until = request.until();
    long toVersion =
        until == null ? retained.getCurrentNumber() : retained.resolveVersion(until).number();
    if (toVersion < fromVersion) {
      throw new InvalidInputException(
          "The delta would start at version %d, after --until, which is version %d."
              .formatted(fromVersion, toVersion));
    }
    return new Delta(table, fromVersion, toVersion, allRows, request.includePrevious());
  }

  private long resolveStartVersion() {
    return switch (request.start()) {
      case DeltaRequest.Offset(int offset) -> retained.getAtOffset(offset).number();
      case DeltaRequest.Since(String numberOrPin) ->
          requireRetained(retained.resolveNumber(numberOrPin), "NAME");
      case DeltaRequest.Cursor(String name) ->
          requireRetained(retained.getCursorVersion(name), name);
    };
  }

  private long requireRetained(long version, String cursorName) {
    if (!retained.contains(version)) {
      throw new DataUnavailableException(
          retained.describeUnavailable(version)
              + " "
              + RetainedVersions.formatResyncAdvice(cursorName));
    }
    return version;
  }

  private void addNotices(DeltaSummary summary, ResultBuilder result) {
    result.addNotice(
        Notice.note(
            TextWrapper.format(
                "%,d change%s from version %d to %d.",
                summary.changeCount(),
                summary.changeCount() == 1 ? "" : "s",
                summary.fromVersion(),
                summary.toVersion())));
    if (summary.writtenCount() < summary.changeCount()) {
      result.addNotice(
          Notice.warning(
              TextWrapper.format(
                  "The row limit left out %,d of them.",
                  summary.changeCount() - summary.writtenCount()),
              "Read the delta without a limit before acknowledging version %d."
                  .formatted(summary.toVersion())));
    } else if (request.start() instanceof DeltaRequest.Cursor(String name)
        && summary.toVersion() > summary.fromVersion()) {
      result.addNotice(
          Notice.note(
              "When it is applied, run `longview ack %s %d`."
                  .formatted(name, summary.toVersion())));
    }
  }
}
