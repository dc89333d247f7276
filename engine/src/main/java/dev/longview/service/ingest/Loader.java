package dev.longview.service.ingest;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.maintenance.StorageMaintenance;
import dev.longview.service.Progress;
import dev.longview.storage.metadata.WriteOperation;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;

/**
 * Runs loads. A load succeeds only once its rows are durable, committed in a version, and visible
 * in the read model.
 */
public final class Loader {
  private final HistoryRuntime runtime;
  private final Progress progress;

  /** Starts Kafka in the background, so that it is ready by the time the input has been read. */
  public Loader(HistoryRuntime runtime, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
    runtime.startTopologyAsync();
  }

  /**
   * Runs one load and records its outcome. An exception from {@code body} is rethrown; if {@code
   * body} had not yet flushed, the history is unchanged.
   *
   * @param command the command name that is recorded in the metadata store
   * @param body passes the load's rows and deletes to the {@link LoadWriter}
   */
  public WriteOperation run(String command, Consumer<LoadWriter> body) {
    WriteOperation load = executeLoad(command, body);
    try {
      createMaintenance().runIfDue();
    } catch (LongviewException | KafkaException e) {
      runtime.reportNotice(
          new Notice(
              Notice.Level.WARNING,
              "The load is stored, but the storage maintenance after it failed: " + e.getMessage(),
              null));
    }
    return load;
  }

  public StorageMaintenance createMaintenance() {
    return new StorageMaintenance(
        runtime, () -> progress.update("Removing deleted rows from disk", 0, 0));
  }

  private WriteOperation executeLoad(String command, Consumer<LoadWriter> body) {
    try (LoadWriter loadWriter = new LoadWriter(runtime, command, progress)) {
      try {
        body.accept(loadWriter);
        return loadWriter.finish();
      } catch (RuntimeException e) {
        loadWriter.recordFailure(e);
        throw e;
      }
    }
  }
}
