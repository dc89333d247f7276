package dev.longview.server;

import static java.util.Objects.requireNonNull;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.DataExtensionAddress;
import dev.longview.runtime.config.FileSource;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.runtime.config.SftpSection;
import dev.longview.runtime.config.SoapSection;
import dev.longview.server.scheduler.DirectoryPoller;
import dev.longview.server.scheduler.IdentityTask;
import dev.longview.server.scheduler.LocalMaintenanceTask;
import dev.longview.server.scheduler.PeriodicTask;
import dev.longview.server.scheduler.ScheduledBackups;
import dev.longview.server.scheduler.ScheduledDeliveries;
import dev.longview.server.scheduler.ScheduledRefreshes;
import dev.longview.server.scheduler.ScheduledTask;
import dev.longview.server.scheduler.ScheduledVersions;
import dev.longview.service.Progress;
import dev.longview.service.ingest.file.DataExtensionLoader;
import dev.longview.service.ingest.file.SftpLoader;
import dev.longview.service.ingest.soap.Puller;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the scheduled tasks that the settings configure for this instance. */
public final class ScheduledTasks {
  private ScheduledTasks() {}

  /**
   * Creates the tasks that the settings enable.
   *
   * @param directories directories to poll in addition to the configured ones, with absolute paths
   */
  public static List<ScheduledTask> of(HistoryRuntime runtime, List<FileSource> directories) {
    RuntimeSettings settings = runtime.getRuntimeSettings();
    List<ScheduledTask> tasks = new ArrayList<>();
    tasks.add(new ScheduledVersions(runtime));
    tasks.add(new IdentityTask(runtime));
    if (settings.core().derivedTables().stream()
        .anyMatch(table -> table.refreshInterval() != null)) {
      tasks.add(new ScheduledRefreshes(runtime));
    }
    settings.soap().ifPresent(soap -> tasks.add(createPullTask(runtime, soap)));
    settings.sftp().ifPresent(sftp -> tasks.add(createSftpTask(runtime, sftp)));
    settings
        .dataExtensionSources()
        .forEach((name, source) -> {
          if (source.interval() != null) {
            DataExtensionAddress.getApiSettings(settings);
            tasks.add(
                new PeriodicTask(
                    runtime,
                    "data-extension." + name,
                    source.interval(),
                    () -> new DataExtensionLoader(runtime).loadOnSchedule(name)));
          }
        });
    OutputGuard guard = OutputGuard.of(runtime);
    settings
        .service()
        .backup()
        .ifPresent(backup -> tasks.add(new ScheduledBackups(runtime, backup, guard)));
    settings
        .destinations()
        .forEach(destination -> tasks.add(new ScheduledDeliveries(runtime, destination)));
    tasks.add(new LocalMaintenanceTask(runtime));
    for (String name : settings.service().watchedSourceNames()) {
      FileSource source = requireNonNull(settings.fileSources().get(name)).get();
      tasks.add(new DirectoryPoller(runtime, name, source));
    }
    for (FileSource directory : directories) {
      tasks.add(new DirectoryPoller(runtime, directory.root().toString().substring(1), directory));
    }
    return tasks;
  }

  private static ScheduledTask createPullTask(HistoryRuntime runtime, SoapSection soap) {
    soap.apiSettings().checkResolved();
    Puller puller = new Puller(runtime, Progress.NONE);
    return new PeriodicTask(runtime, "pull", soap.interval(), puller::pullOnSchedule);
  }

  private static ScheduledTask createSftpTask(HistoryRuntime runtime, SftpSection sftp) {
    Logger log = LoggerFactory.getLogger(SftpLoader.class);
    SftpLoader loader =
        new SftpLoader(runtime, sftp, Progress.NONE, notice -> log.warn(notice.formatMessage()));
    return new PeriodicTask(runtime, SftpSection.NAME, sftp.interval(), loader::pollServer);
  }
}
