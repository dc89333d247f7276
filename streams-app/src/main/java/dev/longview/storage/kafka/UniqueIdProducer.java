package dev.longview.storage.kafka;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.clients.producer.ProducerConfig.TRANSACTIONAL_ID_CONFIG;

import dev.longview.common.errors.LongviewException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FenceProducersOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.slf4j.LoggerFactory;

/**
 * A transactional producer whose producer id never commits after it has aborted, which avoids
 * KAFKA-21410 on any broker.
 *
 * <p>When the log cleaner's offset map fills, its next pass starts inside a segment, and can miss
 * an earlier abort marker there. It then treats that producer id's later transactions as aborted
 * and ignores their tombstones, so the deleted values remain. No segment size prevents this,
 * because one pass maps many segments.
 *
 * <p>Each instance therefore adds a random suffix to {@code transactional.id}, which gives it a new
 * producer id, and reports itself fenced after an abort, upon which Kafka Streams replaces it. It
 * fences only those predecessors that left a transaction open, so zombies must be fenced by other
 * means, as Streams does through the consumer group.
 */
public class UniqueIdProducer extends KafkaProducer<byte[], byte[]> {
  private static final String SUFFIX_SEPARATOR = ".";
  private static final int ADMIN_TIMEOUT_MS = 10_000;

  private final Map<String, Object> settings;
  private volatile boolean aborted;

  public UniqueIdProducer(Map<String, Object> settings) {
    super(addIdSuffix(settings), new ByteArraySerializer(), new ByteArraySerializer());
    this.settings = new HashMap<>(settings);
  }

  @Override
  public void initTransactions() {
    // This comes first, because it waits until the transaction coordinator has loaded its state.
    super.initTransactions();
    abortPredecessors();
  }

  @Override
  public void beginTransaction() {
    if (aborted) {
      throw new ProducerFencedException(
          "This producer has aborted a transaction, and must be replaced (KAFKA-21410).");
    }
    super.beginTransaction();
  }

  @Override
  public void abortTransaction() {
    aborted = true;
    super.abortTransaction();
  }

  /** An open transaction would otherwise block readers until its timeout. */
  private void abortPredecessors() {
    String id = getConfiguredId(settings);
    Admin admin = Admin.create(settings);
    try {
      var ongoing =
          new ListTransactionsOptions()
              .filterStates(List.of(TransactionState.ONGOING))
              .timeoutMs(ADMIN_TIMEOUT_MS);
      List<String> predecessors =
          KafkaClients.await(admin.listTransactions(ongoing).all()).stream()
              .map(TransactionListing::transactionalId)
              .filter(other -> other.equals(id) || other.startsWith(id + SUFFIX_SEPARATOR))
              .toList();
      if (!predecessors.isEmpty()) {
        var options = new FenceProducersOptions().timeoutMs(ADMIN_TIMEOUT_MS);
        KafkaClients.await(admin.fenceProducers(predecessors, options).all());
      }
    } catch (LongviewException e) {
      // The coordinator still aborts them, after transaction.timeout.ms.
      LoggerFactory.getLogger(UniqueIdProducer.class)
          .debug("Could not abort the open transactions of {}", id, e);
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private static Map<String, Object> addIdSuffix(Map<String, Object> settings) {
    Map<String, Object> unique = new HashMap<>(settings);
    unique.put(
        TRANSACTIONAL_ID_CONFIG, getConfiguredId(settings) + SUFFIX_SEPARATOR + Uuid.randomUuid());
    return unique;
  }

  private static String getConfiguredId(Map<String, Object> settings) {
    return (String) requireNonNull(settings.get(TRANSACTIONAL_ID_CONFIG), TRANSACTIONAL_ID_CONFIG);
  }
}
