package dev.longview.streams.policy;

import dev.longview.config.RetentionPolicy;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;

/** Stores changes of {@link EffectiveRetention}. */
public final class RetentionPolicyWriter {
  private RetentionPolicyWriter() {}

  /**
   * Makes {@code policies} effective. It audits each change, and records the cutoff that the
   * replaced policy had purged up to.
   *
   * @param policies the new policies, by table name
   * @param previousMetadata the metadata store with the policies that have been applied to the rows
   * @param lastAppliedAt when those policies were last applied
   */
  public static void applyPolicies(
      KafkaMetadataStore metadataStore,
      Map<String, EffectiveRetention> policies,
      MetadataStore previousMetadata,
      ZoneId zone,
      Instant lastAppliedAt,
      String user,
      Instant now) {
    MetadataBatch batch = new MetadataBatch();
    policies.forEach((table, newRetention) -> {
      RetentionPolicy previous = EffectiveRetention.getPolicy(previousMetadata, table);
      if (!newRetention.policy().equals(previous)) {
        new Cutoffs(previousMetadata, zone)
            .findPurgedBefore(table, lastAppliedAt)
            .ifPresent(day -> RetentionCutoffHistory.addCutoff(batch, metadataStore, table, day));
        // The initial policy of a new history replaces no policy, so it is not audited.
        if (previous.stated()
            || (newRetention.policy().stated() && WriteOperation.getLastId(previousMetadata) > 0)) {
          String detail =
              "from %s to %s"
                  .formatted(describePolicy(previous), describePolicy(newRetention.policy()));
          batch.addAuditEntry(
              new AuditEntry(now, user, "change retention", table, List.of(), List.of(), detail));
        }
      }
      batch.put(MetadataTypes.RETENTION, table, newRetention);
    });
    metadataStore.write(batch);
  }

  private static String describePolicy(RetentionPolicy policy) {
    return policy.describe() + (policy.purpose() == null ? "" : " (" + policy.purpose() + ")");
  }
}
