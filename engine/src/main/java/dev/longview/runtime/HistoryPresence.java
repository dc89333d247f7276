package dev.longview.runtime;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.config.KafkaSettings;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.RestoreMarker;
import dev.longview.storage.metadata.WriteOperation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Determines whether a history exists, without creating a file or a topic. It reports absence only
 * when that is certain: a data directory that is damaged, unreadable or in use counts as having a
 * history.
 */
public final class HistoryPresence {
  /** What a command needs before it runs. */
  public enum Requirement {
    /** The command creates the history, or doesn't use one. */
    NONE,
    /** The history must exist, and may be empty. */
    CREATED,
    /**
     * The history must have had input: a load, a pull, a restore, or a service run. This excludes
     * an empty history that another command created in the wrong directory.
     */
    USED
  }

  private static final Set<String> INPUT_COMMANDS =
      Set.of(WriteOperation.LOAD, WriteOperation.PULL, WriteOperation.RESTORE);

  private final HistoryRuntime runtime;
  private final DataDirectory dataDirectory;
  private final KafkaSettings kafka;

  public HistoryPresence(HistoryRuntime runtime) {
    this.runtime = runtime;
    dataDirectory = runtime.getDataDirectory();
    kafka = runtime.getConfiguredSettings().kafka();
  }

  /**
   * Checks {@code requirement}. Call it before this process opens the history.
   *
   * @throws DataUnavailableException if there is no such history
   */
  public void check(Requirement requirement) {
    boolean present =
        switch (requirement) {
          case NONE -> true;
          case CREATED -> hasLocalFiles() || (!kafka.isEmbedded() && isOnCluster(requirement));
          case USED ->
              (hasLocalFiles() && !isLocallyUnused())
                  || (!kafka.isEmbedded() && isOnCluster(requirement));
        };
    if (!present) {
      throw new DataUnavailableException(
          "There is no history in %s%s: nothing has been loaded there. Name yours with --data and --config, or start one with `longview load`."
              .formatted(
                  dataDirectory.getRoot(),
                  kafka.isEmbedded()
                      ? ""
                      : ", or on the cluster under the prefix " + kafka.prefix()));
    }
  }

  /** Whether {@code snapshot} contains a row or a recorded load attempt. */
  public static boolean hasInput(Snapshot snapshot) {
    return WriteOperation.listAll(snapshot.getMetadataStore()).stream()
            .anyMatch(load ->
                INPUT_COMMANDS.contains(load.command())
                    || load.hasSources()
                    || load.countDeletedRows() > 0)
        || RestoreMarker.find(snapshot.getMetadataStore()).isPresent()
        || snapshot.listTables().stream()
            .anyMatch(table ->
                snapshot.queryLong("SELECT count(*) FROM " + Revisions.ALL.buildSubquery(table))
                    > 0);
  }

  private boolean hasLocalFiles() {
    return mayExist("kafka") || mayExist("read-model") || mayExist("damaged");
  }

  private boolean isLocallyUnused() {
    if (mayExist("damaged") || mayExist("service.lock")) {
      return false;
    }
    if (kafka.isEmbedded() && (!dataDirectory.wasCleanShutdown() || mayHaveEmbeddedRecords())) {
      return false;
    }
    Optional<ReadModel> opened =
        ReadModel.openForReading(
            dataDirectory.getReadModelDirectory(), runtime.getSettings().zone());
    if (opened.isEmpty()) {
      return false;
    }
    try (ReadModel model = opened.get()) {
      return !model.read(HistoryPresence::hasInput);
    }
  }

  /** Fast path: true for nearly every used history, without the cost of opening the read model. */
  private boolean mayHaveEmbeddedRecords() {
    String historyPrefix = new Topics(kafka.prefix()).getHistoryTopic("");
    try (Stream<Path> files = Files.walk(dataDirectory.getKafkaDirectory().toRealPath(), 2)) {
      return files.anyMatch(file ->
          file.toString().endsWith(".log")
              && file.getName(file.getNameCount() - 2).toString().startsWith(historyPrefix)
              && file.toFile().length() > 0);
    } catch (IOException | UncheckedIOException missingOrUnreadable) {
      return true;
    }
  }

  private boolean isOnCluster(Requirement requirement) {
    Topics topics = new Topics(kafka.prefix());
    try (KafkaClients kafkaClients = new KafkaClients(kafka.clientProperties(), topics)) {
      Set<String> names = KafkaClients.await(kafkaClients.getAdmin().listTopics().names());
      List<String> rowTopics =
          names.stream()
              .filter(name ->
                  name.startsWith(topics.getHistoryTopic(""))
                      || name.startsWith(topics.getInputTopic("")))
              .toList();
      if (!names.contains(topics.getMetadataTopic()) && rowTopics.isEmpty()) {
        return false;
      }
      return requirement == Requirement.CREATED
          || kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(rowTopics)).values().stream()
              .anyMatch(endOffset -> endOffset > 0)
          || kafkaClients.hasMembers(topics.getApplicationId());
    }
  }

  /** Also returns true when file permissions prevent the check. */
  private boolean mayExist(String name) {
    return !Files.notExists(dataDirectory.getRoot().resolve(name), LinkOption.NOFOLLOW_LINKS);
  }
}
