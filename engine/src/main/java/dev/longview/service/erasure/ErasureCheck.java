package dev.longview.service.erasure;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.subject.RejectionMatcher;
import dev.longview.service.subject.Subjects;
import dev.longview.streams.policy.ErasureFilter;
import dev.longview.streams.policy.PolicySnapshot;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds what the history still holds of subjects whose erasure has been recorded. */
final class ErasureCheck {
  private final HistoryRuntime runtime;
  private final Subjects subjects;
  private final Map<String, ErasureFilter> filtersByTable = new HashMap<>();

  ErasureCheck(HistoryRuntime runtime, Subjects subjects) {
    this.runtime = runtime;
    this.subjects = subjects;
    PolicySnapshot policies =
        new PolicySnapshot(
            runtime.getKafkaRuntime().getMetadataStore(), runtime.getSettings().zone());
    subjects
        .rows()
        .getTables()
        .forEach(table -> filtersByTable.put(table.name(), policies.createErasureFilter(table)));
  }

  /** Lists the record keys of the dead letters that identify a subject. */
  List<String> listDeadLetterKeys() {
    RejectionMatcher matcher = new RejectionMatcher(subjects);
    List<String> keys = new ArrayList<>();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      RejectionMatcher.forEachDeadLetter(
          snapshot,
          (key, deadLetter) -> {
            if (!matcher.listMatches(deadLetter.rejection()).isEmpty()) {
              keys.add(key);
            }
          });
    }
    return keys;
  }

  /**
   * Throws if any revision or dead letter of the subjects remains. It ignores a row that was loaded
   * after {@code erasedAt} and that the erasure filter admits, because it is dated later.
   */
  void checkErased(Instant erasedAt) {
    Map<String, Long> remainingCounts = new TreeMap<>();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      for (TableDefinition table : subjects.rows().getTables()) {
        ErasureFilter filter = requireNonNull(filtersByTable.get(table.name()));
        snapshot.forEachRevision(
            table,
            Revisions.ALL,
            subjects.rows().buildCondition(table),
            stored -> {
              if (stored.loadedAt().isBefore(erasedAt) || filter.rejects(stored.row())) {
                remainingCounts.merge(table.name(), 1L, Long::sum);
              }
            });
      }
    }
    listDeadLetterKeys().forEach(_ -> remainingCounts.merge("dead letters", 1L, Long::sum));
    if (!remainingCounts.isEmpty()) {
      throw new LongviewException(
          "The erasure is incomplete, so there is no receipt. Remaining rows: %s. Run it again; if this recurs, run `longview verify`."
              .formatted(remainingCounts));
    }
  }
}
