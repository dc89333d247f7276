package dev.longview.storage.metadata;

import java.util.Optional;

/**
 * Identifies the changelog topic that holds the complete state. A rebuild writes it last, so it
 * never identifies a changelog that was recreated or only partly rebuilt.
 *
 * @param changelogId Kafka's topic id, which changes when a topic is recreated with the same name
 */
public record ChangelogIdentity(String changelogId) {
  public static final String ID = "origin";

  public static Optional<ChangelogIdentity> of(MetadataStore metadataStore) {
    return metadataStore.get(MetadataTypes.CHANGELOG_IDENTITY, ID);
  }
}
