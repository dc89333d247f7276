package dev.longview.server.scheduler;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.derived.DerivedTableService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refreshes each derived table that has a {@code refresh} interval. The time of its last attempt is
 * in the metadata store, so neither a restart nor a change of leader repeats or delays a refresh.
 */
public final class ScheduledRefreshes implements ScheduledTask {
  private static final Logger LOG = LoggerFactory.getLogger(ScheduledRefreshes.class);

  private final DerivedTableService service;

  public ScheduledRefreshes(HistoryRuntime runtime) {
    service = new DerivedTableService(runtime);
  }

  @Override
  public String getName() {
    return "refresh";
  }

  @Override
  public boolean runOnce() {
    service
        .refreshDueTables()
        .ifPresent(result -> result.notices().forEach(notice -> LOG.warn(notice.formatMessage())));
    return false;
  }
}
