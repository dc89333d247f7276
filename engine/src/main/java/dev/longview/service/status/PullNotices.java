package dev.longview.service.status;

import dev.longview.common.Notice;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.PullStatus;
import dev.longview.storage.metadata.WriteOperation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Notices about the data that the API can't supply, and the warnings of the latest pull. */
final class PullNotices {
  private PullNotices() {}

  static List<Notice> listNotices(MetadataStore metadataStore, RuntimeSettings settings) {
    List<Notice> notices = new ArrayList<>();
    if (settings.soap().isPresent()) {
      metadataStore
          .get(MetadataTypes.PULL_STATUS, PullStatus.ID)
          .ifPresent(status -> notices.addAll(status.warnings()));
      findFailedPull(metadataStore).ifPresent(notices::add);
      String text = "Complaints come only from files: Marketing Cloud's API has none to pull.";
      notices.add(Notice.note(text));
    }
    return notices;
  }

  /**
   * Nobody sees the error of a scheduled pull, which may name a missing scope or an expired secret.
   */
  private static Optional<Notice> findFailedPull(MetadataStore metadataStore) {
    return WriteOperation.listAll(metadataStore).reversed().stream()
        .filter(load ->
            List.of(WriteOperation.PULL, WriteOperation.SCHEDULED_PULL).contains(load.command()))
        .filter(load -> load.finishedAt() != null)
        .findFirst()
        .filter(pull -> pull.error() != null)
        .map(pull ->
            new Notice(
                Notice.Level.WARNING,
                "The latest pull, load " + pull.id() + ", failed.",
                pull.error()));
  }
}
