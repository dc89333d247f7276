package dev.longview.storage.metadata;

/**
 * The rows whose effect on provisional and inferred ids has been applied.
 *
 * @param loadId the rows of this write operation and of all earlier ones
 * @param version the live rows of this version and of all earlier ones
 */
public record ReconciledPosition(long loadId, long version) {
  private static final String ID = "identity";

  /** Returns the stored position, or the start of the history if there is none. */
  public static ReconciledPosition of(MetadataStore metadataStore) {
    return metadataStore
        .get(MetadataTypes.RECONCILED_POSITION, ID)
        .orElse(new ReconciledPosition(0, 0));
  }

  public void writeTo(KafkaMetadataStore metadataStore) {
    metadataStore.put(MetadataTypes.RECONCILED_POSITION, ID, this);
  }
}
