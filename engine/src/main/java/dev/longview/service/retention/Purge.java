package dev.longview.service.retention;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.ConfiguredRetention;
import dev.longview.runtime.EventTimeEvidence;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.Progress;
import dev.longview.service.derived.Reevaluation;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.ClockGuard;
import dev.longview.streams.policy.RetentionPolicyWriter;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Runs the punctuator's purge immediately and to completion. */
final class Purge {
  private Purge() {}

  /**
   * Returns the write operation that records the purge.
   *
   * @param confirmed whether to apply a shorter policy, and to trust the wall clock
   * @throws InvalidInputException if either needs confirmation and {@code confirmed} is false
   */
  static WriteOperation run(
      HistoryRuntime runtime, boolean confirmed, String user, Progress progress) {
    Loader loader = new Loader(runtime, progress);
    runtime.getKafkaRuntime().reconcileRetention();
    EventTimeEvidence.releaseHold(runtime);
    Instant now = runtime.getClock().instant();
    List<String> reasons =
        runtime
            .getReadModel()
            .read(
                snapshot -> UnconfirmedRetention.listReasons(snapshot, runtime.getSettings(), now));
    if (!confirmed && !reasons.isEmpty()) {
      throw new InvalidInputException(
          String.join("\n", reasons)
              + "\nNothing was deleted. Preview the deletion with `longview retention`, then run `longview purge --confirm`.");
    }
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    WriteOperation load;
    try (var _ = runtime.getKafkaRuntime().getWriterLock().acquire()) {
      if (!reasons.isEmpty()) {
        AuditEntry.of(now, user, "confirm retention", String.join(" ", reasons))
            .writeTo(metadataStore);
      }
      if (confirmed) {
        ClockGuard.recordConfirmation(metadataStore, runtime.getSettings().zone(), now);
      }
      Map<String, EffectiveRetention> configuredPolicies =
          ConfiguredRetention.of(runtime.getSettings(), metadataStore).stream()
              .collect(
                  Collectors.toMap(
                      table -> table.definition().name(),
                      table -> new EffectiveRetention(table.retention())));
      RetentionPolicyWriter.applyPolicies(
          metadataStore,
          configuredPolicies,
          metadataStore,
          runtime.getSettings().zone(),
          now,
          user,
          now);
      load = loader.run(WriteOperation.PURGE, loadWriter -> {});
      new Reevaluation(runtime, progress).applyRetention(!reasons.isEmpty());
    }
    loader.createMaintenance().runCleanup();
    return load;
  }
}
