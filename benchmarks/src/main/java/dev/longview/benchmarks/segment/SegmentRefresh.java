package dev.longview.benchmarks.segment;

import com.sun.management.GarbageCollectionNotificationInfo;
import dev.longview.common.json.Json;
import dev.longview.engine.Longview;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.service.Progress;
import dev.longview.service.derived.RefreshResult;
import dev.longview.service.destination.DeliveryOptions;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.metadata.MetadataTypes;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;
import org.apache.kafka.common.TopicPartition;

/** The process that refreshes and delivers the segment once, and prints its {@link Figures}. */
public final class SegmentRefresh {
  /**
   * The measurements of one round.
   *
   * @param keyedRowCount the rows and deletes that the topology read from the keyed topic's batches
   * @param peakHeapBytes the most heap that was in use after any garbage collection
   */
  public record Figures(
      long rowCount,
      long keyedRowCount,
      long historyRecordCount,
      long deliveredRowCount,
      long refreshMillis,
      long deliveryMillis,
      long peakHeapBytes) {}

  private SegmentRefresh() {}

  /** The arguments are those of {@link SegmentLoad}. */
  public static void main(String[] arguments) throws IOException {
    Path directory = Path.of(arguments[0]);
    try (HistoryRuntime runtime = SegmentLoad.openRuntime(directory)) {
      System.out.println(Json.write(measureRound(runtime, directory)));
    }
    System.exit(0);
  }

  private static Figures measureRound(HistoryRuntime runtime, Path directory) throws IOException {
    Longview longview = new Longview(runtime);
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    List<String> topic = List.of(kafkaClients.getTopics().getHistoryTopic(SegmentLoad.TABLE));
    boolean isStored =
        kafkaRuntime.getMetadataStore().get(MetadataTypes.TABLE, SegmentLoad.TABLE).isPresent();
    // This also waits for the topology, so that no time includes its startup.
    Map<TopicPartition, Long> startOffsets =
        kafkaRuntime.runAfterBacklog(() ->
            isStored ? kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(topic)) : Map.of());
    long previousRowCount = countDeliveredRows(directory);
    AtomicLong peakHeapBytes = trackHeapAfterCollections();

    long startNanos = System.nanoTime();
    RefreshResult result =
        longview.getDerivedTableService().refresh(List.of(), Progress.NONE).value();
    long refreshedNanos = System.nanoTime();
    longview.getDeliveryService().deliver(List.of(), DeliveryOptions.DEFAULT);
    long deliveredNanos = System.nanoTime();
    // A short round may have had no collection.
    System.gc();
    long heapBytes =
        Math.max(
            peakHeapBytes.get(),
            ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());

    try (TopicReader reader =
        isStored
            ? TopicReader.from(kafkaClients, startOffsets)
            : new TopicReader(kafkaClients, kafkaClients.listPartitions(topic))) {
      return new Figures(
          result.getTable(SegmentLoad.TABLE).rows(),
          kafkaRuntime
              .getMetadataStore()
              .get(MetadataTypes.WRITE_OPERATION, Objects.requireNonNull(result.load()))
              .orElseThrow()
              .getCounts(SegmentLoad.TABLE)
              .countOperations(),
          reader.readToEnd(_ -> {}),
          countDeliveredRows(directory) - previousRowCount,
          Duration.ofNanos(refreshedNanos - startNanos).toMillis(),
          Duration.ofNanos(deliveredNanos - refreshedNanos).toMillis(),
          heapBytes);
    }
  }

  private static AtomicLong trackHeapAfterCollections() {
    List<String> heapPools =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .map(MemoryPoolMXBean::getName)
            .toList();
    AtomicLong peakBytes = new AtomicLong();
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      ((NotificationEmitter) collector)
          .addNotificationListener(
              (notification, _) -> {
                long usedBytes =
                    GarbageCollectionNotificationInfo.from(
                            (CompositeData) notification.getUserData())
                        .getGcInfo()
                        .getMemoryUsageAfterGc()
                        .entrySet()
                        .stream()
                        .filter(pool -> heapPools.contains(pool.getKey()))
                        .mapToLong(pool -> pool.getValue().getUsed())
                        .sum();
                peakBytes.accumulateAndGet(usedBytes, Math::max);
              },
              null,
              null);
    }
    return peakBytes;
  }

  /** Counts the lines of the destination's CSV files, without their headers. */
  private static long countDeliveredRows(Path directory) throws IOException {
    Path exports = Files.createDirectories(directory.resolve(SegmentLoad.EXPORT_DIRECTORY));
    long rowCount = 0;
    try (Stream<Path> paths = Files.walk(exports)) {
      for (Path file : paths.filter(path -> path.toString().endsWith(".csv")).toList()) {
        try (Stream<String> lines = Files.lines(file)) {
          rowCount += lines.skip(1).count();
        }
      }
    }
    return rowCount;
  }
}
