package dev.longview.service.delivery.dataextension;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.common.text.TextWrapper;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.DataExtensionTarget;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.delivery.Delivery;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.source.soap.DataExtensionClient;
import dev.longview.storage.metadata.DataExtensionState;
import dev.longview.storage.metadata.DataExtensionState.Approval;
import dev.longview.storage.metadata.DataExtensionState.Contents;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/**
 * Applies one delivery to an existing data extension, in rounds. A round compares the table with
 * the data extension's rows, and sends the differences: the deletes and updates of erasures, other
 * deletes, and then other upserts.
 *
 * <p>The first round assumes that the data extension holds the rows at the cursor, unless there is
 * a reason to doubt it. Every other round reads the data extension, so a retry depends neither on
 * the service's error messages nor on the order of its results.
 */
final class Synchronizer {
  private static final int MAX_ROUNDS = 5;

  /** Limits how long a change by someone else, or a restore of the history, goes unnoticed. */
  private static final Duration MAX_COMPARISON_AGE = Duration.ofDays(1);

  /** The numbers of rows of a table at one version, and of keys that the service distinguishes. */
  private record RowCounts(long rowCount, long keyCount) {}

  /**
   * @param presentCount the number of rows in the data extension before the round
   */
  private record Round(SyncPlan plan, long presentCount, boolean hasReadRows) {}

  private final DataExtensionTarget target;
  private final DataExtensionClient client;
  private final Delivery delivery;
  private final TableDelivery table;
  private final FieldMapping mapping;
  private final PlanQueries queries;
  private final StateStore store;
  private final UpsertSender upserts;
  private final Instant startedAt;

  Synchronizer(
      DataExtensionTarget target,
      DataExtensionClient client,
      Delivery delivery,
      FieldMapping mapping) {
    this.target = target;
    this.client = client;
    this.delivery = delivery;
    this.mapping = mapping;
    HistoryRuntime runtime = delivery.runtime();
    table = delivery.tables().getFirst();
    queries = new PlanQueries(table, mapping);
    store = new StateStore(runtime.getKafkaRuntime().getMetadataStore(), target.formatIdentity());
    upserts = new UpsertSender(client, store, runtime.getClock(), target.timeout());
    startedAt = runtime.getClock().instant();
  }

  ChangeCounts synchronizeRows() throws IOException {
    boolean hasPendingUpserts = !upserts.awaitPending(new RowFailures());
    Round first = isAtCursor() ? planFromCursor() : planFromRemoteRows();
    RowCounts expected = countRows(table.targetVersion());
    Round round = first;
    for (int roundNumber = 1; ; roundNumber++) {
      RowFailures failures = new RowFailures();
      SyncPlan plan = round.plan();
      if (plan.erasedCount() > 0) {
        store.updateState(state -> state.withContents(null));
        deleteRows(plan.erasedFile(), failures);
      }
      // A pending upsert could restore the earlier values.
      if (plan.rewrittenCount() > 0 && !hasPendingUpserts) {
        store.updateState(state -> state.withContents(null));
        upsertRows(plan.rewrittenFile(), plan.rewrittenCount(), roundNumber, failures);
      }
      if (plan.unattributedCount() > 0) {
        // An erasure also removes the earlier rows of people who left, and empties a table whose
        // query can't run.
        checkChange(
            new Approval(0, plan.unattributedCount()), round.presentCount() - plan.erasedCount());
        store.updateState(state -> state.withContents(null));
        deleteRows(plan.unattributedFile(), failures);
      }
      if (hasPendingUpserts) {
        throw upserts.createTimeoutException();
      }
      if (failures.getRowCount() == 0 && isHeldBack()) {
        requireValidRows(plan);
        recordComparison(round);
        return new ChangeCounts(0, first.plan().rewrittenCount(), first.plan().countErasures());
      }
      if (failures.getRowCount() == 0) {
        applyChanges(round, roundNumber, failures);
      }
      if (failures.getRowCount() == 0) {
        requireValidRows(plan);
        if (plan.countChanges() == 0 || client.countRows() == expected.keyCount()) {
          recordSuccess(round, expected);
          return first.plan().counts();
        }
      }
      if (roundNumber == MAX_ROUNDS
          || (roundNumber > 1 && failures.getRowCount() >= plan.countChanges())) {
        throw createFailure(failures, expected);
      }
      round = planFromRemoteRows();
    }
  }

  private boolean isHeldBack() {
    return table.mode() == TableDelivery.Mode.ERASURES;
  }

  /**
   * An erasure removes rows from the cursor's version too, so only the service still has their
   * keys.
   */
  private boolean isAtCursor() {
    DataExtensionState state = store.getState();
    return table.mode() != TableDelivery.Mode.FULL
        && new Contents(table.cursorVersion(), mapping.computeFingerprint())
            .equals(state.contents())
        && !state.comparedAt().isBefore(state.uncertainUntil())
        && Duration.between(state.comparedAt(), startedAt).abs().compareTo(MAX_COMPARISON_AGE) < 0
        && delivery.read(snapshot ->
            snapshot.queryLong("SELECT count(*) FROM (" + table.buildErasureChangeQuery() + ")"))
            == 0;
  }

  private Round planFromCursor() throws IOException {
    long presentCount = client.countRows();
    if (presentCount != countRows(table.cursorVersion()).keyCount()) {
      return planFromRemoteRows();
    }
    return new Round(
        delivery.read(snapshot -> writePlan(snapshot, queries.buildCursorComparison())),
        presentCount,
        false);
  }

  private Round planFromRemoteRows() throws IOException {
    Path download = delivery.scratchDirectory().resolve("remote.jsonl");
    long presentCount = RemoteRows.download(client, mapping, download);
    return new Round(delivery.read(snapshot -> writePlan(snapshot, download)), presentCount, true);
  }

  /** DuckDB may read only under the read model's directory, so {@code download} is moved there. */
  private SyncPlan writePlan(Snapshot snapshot, Path download) {
    Path file = snapshot.createScratchPath();
    try (Closeable _ = () -> Files.deleteIfExists(file)) {
      Files.move(download, file);
      return writePlan(snapshot, queries.buildRemoteComparison(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private SyncPlan writePlan(Snapshot snapshot, String comparisonQuery) {
    return new PlanWriter(mapping, snapshot)
        .writePlan(comparisonQuery, delivery.scratchDirectory());
  }

  private RowCounts countRows(long version) {
    return delivery.read(snapshot ->
        snapshot
            .queryList(
                queries.buildCountQuery(version),
                row -> new RowCounts(row.getLong(1), row.getLong(2)))
            .getFirst());
  }

  private void applyChanges(Round round, int roundNumber, RowFailures failures) throws IOException {
    SyncPlan plan = round.plan();
    if (plan.countChanges() == 0) {
      return;
    }
    Approval change =
        new Approval(plan.counts().inserted(), plan.counts().deleted() - plan.countErasures());
    boolean isFirstFill = round.presentCount() == 0 && !hasDeliveredToFields();
    if (!isFirstFill) {
      checkChange(change, round.presentCount() - plan.countErasures());
    }
    store.updateState(state -> state.withContents(null).withApproved(change));
    deleteRows(plan.deleteFile(), failures);
    upsertRows(plan.upsertFile(), plan.countChanges(), roundNumber, failures);
  }

  private void upsertRows(Path file, long rowCount, int roundNumber, RowFailures failures)
      throws IOException {
    // One invalid row may fail its whole request, so a retry spreads its rows over many requests.
    long batchRows =
        roundNumber == 1
            ? DataExtensionClient.MAX_UPSERT_ROWS
            : Math.ceilDiv(rowCount, UpsertSender.MAX_PENDING_REQUESTS);
    upserts.sendRows(file, Math.clamp(batchRows, 1, DataExtensionClient.MAX_UPSERT_ROWS), failures);
  }

  private void checkChange(Approval change, long rowCount) {
    if (!delivery.isConfirmed()) {
      new ChangeGuard(target.address().key(), target.maxChangePercent())
          .checkChange(change, store.getState().approved(), rowCount);
    }
  }

  /** False for a data extension that was created again, even if its creator was killed. */
  private boolean hasDeliveredToFields() {
    Contents contents = store.getState().contents();
    return contents != null && contents.fingerprint().equals(mapping.computeFingerprint());
  }

  private void deleteRows(Path file, RowFailures failures) throws IOException {
    try (Stream<String> lines = Files.lines(file)) {
      lines
          .map(Synchronizer::parseKey)
          .gather(Gatherers.windowFixed(DataExtensionClient.MAX_DELETE_ROWS))
          .forEach(
              keys -> client.deleteRows(keys).forEach(errorCode -> failures.addRows(1, errorCode)));
    }
  }

  private static Map<String, String> parseKey(String json) {
    return Json.read(json, JsonNode.class)
        .propertyStream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().asText()));
  }

  private void requireValidRows(SyncPlan plan) {
    if (!plan.invalidCounts().isEmpty()) {
      throw new LongviewException(
          "Some rows of %s can't be sent to the data extension %s: %s. The other rows were delivered. Correct or exclude those rows, or lengthen the field."
              .formatted(
                  table.table().name(),
                  target.address().key(),
                  plan.invalidCounts().entrySet().stream()
                      .map(entry ->
                          TextWrapper.format("in %,d, %s", entry.getValue(), entry.getKey()))
                      .collect(Collectors.joining("; "))));
    }
  }

  private LongviewException createFailure(RowFailures failures, RowCounts expected) {
    String key = target.address().key();
    return new LongviewException(
        failures.getRowCount() == 0
            ? TextWrapper.format(
                "The data extension %s does not have the expected %,d rows after the delivery. Check that nothing else writes to it.",
                key, expected.keyCount())
            : TextWrapper.format(
                "Marketing Cloud did not confirm %,d of the changes to the data extension %s (error codes: %s). Its messages"
                    + " are omitted, because they can quote a row. Check the fields' types and which are required, and deliver again.",
                failures.getRowCount(), key, failures.formatErrorCodes()));
  }

  private void recordComparison(Round round) {
    if (round.hasReadRows()) {
      store.updateState(state -> state.withComparedAt(startedAt));
    }
    Instant uncertainUntil = store.getState().uncertainUntil();
    if (uncertainUntil.isAfter(startedAt)) {
      delivery
          .noticeListener()
          .accept(
              Notice.warning(
                  "Marketing Cloud may still apply an earlier upsert to the data extension %s, whose response was lost."
                      .formatted(target.address().key()),
                  "Deliver again after %s, as `run` does. Each delivery until then reads and corrects all rows."
                      .formatted(uncertainUntil.truncatedTo(ChronoUnit.SECONDS))));
    }
  }

  private void recordSuccess(Round round, RowCounts expected) {
    recordComparison(round);
    store.updateState(state ->
        state
            .withContents(new Contents(table.targetVersion(), mapping.computeFingerprint()))
            .withApproved(Approval.NONE));
    if (expected.rowCount() > expected.keyCount()) {
      delivery
          .noticeListener()
          .accept(
              Notice.warning(
                  TextWrapper.format(
                      "The data extension %s omits %,d of the rows of %s, because Marketing Cloud can't distinguish their keys from those of other rows.",
                      target.address().key(),
                      expected.rowCount() - expected.keyCount(),
                      table.table().name()),
                  "Its keys ignore case and trailing spaces. Give each person one row."));
    }
  }
}
