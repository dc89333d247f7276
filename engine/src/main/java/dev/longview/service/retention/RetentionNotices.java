package dev.longview.service.retention;

import dev.longview.common.Notice;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.ConfiguredRetention;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Creates the retention notices of the {@code status} command. */
public final class RetentionNotices {
  private RetentionNotices() {}

  public static List<Notice> listNotices(Snapshot snapshot, Settings settings, Instant now) {
    List<Notice> notices = new ArrayList<>();
    for (String reason : UnconfirmedRetention.listReasons(snapshot, settings, now)) {
      notices.add(
          Notice.warning(
              reason,
              "Check the date and `longview retention`, then run `longview purge --confirm`."));
    }
    List<TableSettings> tables = ConfiguredRetention.of(settings, snapshot.getMetadataStore());
    List<String> tablesWithoutPolicy =
        tables.stream()
            .filter(table -> !table.retention().stated())
            .map(table -> table.definition().name())
            .toList();
    if (!tablesWithoutPolicy.isEmpty()) {
      String tableSuffix =
          tablesWithoutPolicy.size() == tables.size()
              ? ""
              : " for " + String.join(", ", tablesWithoutPolicy);
      notices.add(
          new Notice(
              Notice.Level.NOTE,
              "No retention policy is set" + tableSuffix + ", so nothing expires.",
              "Set `retention: {period: 24 months}`, or `forever`, in longview.yaml."));
    }
    return notices;
  }
}
