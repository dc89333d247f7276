package dev.longview.internal;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * A consumer whose heap use does not depend on the compression ratio of its topics. It replaces
 * each oversized record with a placeholder (see {@link BoundedRecordIterator}), and ends a poll
 * when its {@link PollBudget} is exhausted.
 *
 * <p>It requires private fields of the consumer, because no public API of Kafka sets these limits:
 *
 * <ul>
 *   <li>The consumer's settings limit only compressed bytes, and it allocates a whole record before
 *       it calls a deserializer or an interceptor.
 *   <li>The topic setting {@code max.decompressed.message.bytes} limits one record, but neither its
 *       header count nor the total of a batch or a poll. It doesn't apply to records that are
 *       already stored, and older brokers lack it.
 *   <li>With {@code compression.type=uncompressed}, the broker holds all the decompressed records
 *       of a batch before it applies {@code max.message.bytes}. The embedded broker shares this
 *       process's heap.
 * </ul>
 */
public class BoundedConsumer extends KafkaConsumer<byte[], byte[]> {
  /** The limit on a record's key, value and headers together, after decompression. */
  public static final int MAX_RECORD_BYTES = 8 << 20;

  private final PollBudget budget = new PollBudget();

  /** Applies the limits to the topics whose names {@code isBoundedTopic} accepts. */
  public BoundedConsumer(Map<String, Object> settings, Predicate<String> isBoundedTopic) {
    KafkaVersion.checkTested();
    super(withClassicProtocol(settings), new ByteArrayDeserializer(), new ByteArrayDeserializer());
    new BoundedFetchQueue(isBoundedTopic, budget).installIn(this);
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    budget.reset();
    return super.poll(timeout);
  }

  private static Map<String, Object> withClassicProtocol(Map<String, Object> settings) {
    Map<String, Object> classic = new HashMap<>(settings);
    classic.put(ConsumerConfig.GROUP_PROTOCOL_CONFIG, "classic");
    return classic;
  }
}
