package dev.longview.service.verify;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.Futures;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.service.Progress;
import dev.longview.service.verify.Difference.Problem;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.DamagedHistoryException;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Verifies an entire history. Loads and live events may continue concurrently. */
public final class Verifier {
  private static final Logger LOG = LoggerFactory.getLogger(Verifier.class);

  /**
   * A table's check waits for the state store's responses, so several are needed to keep two cores
   * busy. Each has its own sort buffers.
   */
  private static final int CONCURRENT_TABLE_COUNT = 3;

  static final ThreadFactory THREAD_FACTORY =
      Thread.ofPlatform().daemon().name("longview-verify").factory();

  private Verifier() {}

  /**
   * Compares the history topics, the state store and the read model. The caller handles {@link
   * VerificationReport#findDamage}.
   *
   * @throws DamagedHistoryException if Kafka's files or offsets already show damage
   */
  public static VerificationReport verify(HistoryRuntime runtime, Progress progress) {
    return compareCopies(runtime, true, progress);
  }

  /**
   * Runs before the state store and the read model are discarded, and throws if either has a record
   * that Kafka has lost. A copy that can't be read is skipped.
   */
  public static void checkKafkaIsComplete(HistoryRuntime runtime, Progress progress) {
    for (boolean checksState : List.of(true, false)) {
      try {
        Optional<DamagedHistoryException> damage =
            compareCopiesWithRetry(runtime, checksState, progress).findDamage();
        if (damage.isPresent()) {
          throw runtime.getDamageGuard().recordDamage(damage.get());
        }
        return;
      } catch (DamagedHistoryException e) {
        throw e;
      } catch (LongviewException e) {
        if (!checksState && !(e instanceof QueryException)) {
          throw e;
        }
        LOG.debug("A derived copy can't be compared with Kafka", e);
      }
    }
  }

  /**
   * A corrupt read model is rebuilt once it is detected, after which the state can still be
   * compared.
   */
  private static VerificationReport compareCopiesWithRetry(
      HistoryRuntime runtime, boolean checksState, Progress progress) {
    try {
      return compareCopies(runtime, checksState, progress);
    } catch (QueryException e) {
      if (!e.isCorruption()) {
        throw e;
      }
      return compareCopies(runtime, checksState, progress);
    }
  }

  private static VerificationReport compareCopies(
      HistoryRuntime runtime, boolean checksState, Progress progress) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntimeWithoutApplyingSettings();
    progress.update("Reading Kafka's files", 0, 0);
    if (runtime.getDamageGuard().checkAllLogs()) {
      kafkaRuntime.rebuildState();
    }
    if (checksState) {
      // Process any records that a crash left unprocessed first, so that they are verified too.
      kafkaRuntime
          .getTopologyClient()
          .sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
    }
    VerificationReport.Builder reportBuilder = new VerificationReport.Builder();
    compareMetadata(runtime, reportBuilder);
    compareTables(runtime, checksState, progress).forEach(reportBuilder::addAll);
    runtime.getDamageGuard().checkNoDamageRecorded();
    return reportBuilder.build();
  }

  /** Returns a report for each table, in order of name. */
  private static List<VerificationReport> compareTables(
      HistoryRuntime runtime, boolean checksState, Progress progress) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntimeWithoutApplyingSettings();
    ExecutorService executor = Executors.newFixedThreadPool(CONCURRENT_TABLE_COUNT, THREAD_FACTORY);
    try {
      Map<String, Future<VerificationReport>> checks = new TreeMap<>();
      for (StoredTable table : listTablesLargestFirst(kafkaRuntime)) {
        checks.put(
            table.getName(),
            executor.submit(() -> new TableCheck(runtime, table, checksState).run()));
      }
      List<VerificationReport> reports = new ArrayList<>();
      checks.forEach((name, check) -> {
        progress.update("Verifying " + name, 0, 0);
        reports.add(awaitResult(check));
      });
      return reports;
    } finally {
      executor.shutdownNow();
      executor.close();
    }
  }

  /** In this order, the longest check overlaps with all the others. */
  private static List<StoredTable> listTablesLargestFirst(KafkaRuntime kafkaRuntime) {
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    Map<String, StoredTable> tablesByTopic = new HashMap<>();
    kafkaRuntime
        .getMetadataStore()
        .getAll(MetadataTypes.TABLE)
        .forEach(table ->
            tablesByTopic.put(kafkaClients.getTopics().getHistoryTopic(table.getName()), table));
    Map<String, Long> recordCounts = new HashMap<>();
    kafkaClients
        .fetchEndOffsets(kafkaClients.listPartitions(tablesByTopic.keySet()))
        .forEach(
            (partition, endOffset) -> recordCounts.merge(partition.topic(), endOffset, Long::sum));
    return tablesByTopic.entrySet().stream()
        .sorted(Comparator.comparingLong(entry -> -recordCounts.getOrDefault(entry.getKey(), 0L)))
        .map(Map.Entry::getValue)
        .toList();
  }

  static <T> T awaitResult(Future<T> task) {
    return Futures.joinInterruptibly(task, "verifying the history");
  }

  private static void compareMetadata(
      HistoryRuntime runtime, VerificationReport.Builder reportBuilder) {
    KafkaMetadataStore metadataStore =
        runtime.getKafkaRuntimeWithoutApplyingSettings().getMetadataStore();
    metadataStore.refresh();
    Map<String, String> before = indexByKey(metadataStore.listRecords());
    Map<String, String> readModelCopy =
        indexByKey(runtime.getReadModel().read(Snapshot::listMetadataRecords));
    metadataStore.refresh();
    Map<String, String> after = indexByKey(metadataStore.listRecords());
    Set<String> keys = new TreeSet<>(before.keySet());
    keys.addAll(readModelCopy.keySet());
    for (String key : keys) {
      String entry = before.get(key);
      if (Objects.equals(entry, after.get(key)) && !Objects.equals(entry, readModelCopy.get(key))) {
        Problem problem =
            entry == null
                ? Problem.LOST_FROM_HISTORY
                : readModelCopy.containsKey(key)
                    ? Problem.DIFFERS_IN_READ_MODEL
                    : Problem.MISSING_FROM_READ_MODEL;
        reportBuilder.add(new Difference("ledger", key, problem));
      }
    }
  }

  private static Map<String, String> indexByKey(List<MetadataRecord> records) {
    return records.stream()
        .collect(
            Collectors.toMap(MetadataRecord::formatKey, entry -> requireNonNull(entry.json())));
  }
}
