package dev.longview.internal;

import java.lang.invoke.VarHandle;
import java.util.Collection;
import java.util.Iterator;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.internals.AbstractFetch;
import org.apache.kafka.clients.consumer.internals.ClassicKafkaConsumer;
import org.apache.kafka.clients.consumer.internals.CompletedFetch;
import org.apache.kafka.clients.consumer.internals.ConsumerDelegate;
import org.apache.kafka.clients.consumer.internals.FetchBuffer;
import org.apache.kafka.clients.consumer.internals.Fetcher;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * Replaces a consumer's queue of completed fetches, and wraps each batch in a {@link BoundedBatch}.
 */
@SuppressWarnings("serial")
final class BoundedFetchQueue extends ConcurrentLinkedQueue<CompletedFetch> {
  private static final VarHandle DELEGATE =
      KafkaInternals.findField(KafkaConsumer.class, "delegate", ConsumerDelegate.class);
  private static final VarHandle FETCHER =
      KafkaInternals.findField(ClassicKafkaConsumer.class, "fetcher", Fetcher.class);
  private static final VarHandle FETCH_BUFFER =
      KafkaInternals.findField(AbstractFetch.class, "fetchBuffer", FetchBuffer.class);
  private static final VarHandle PARTITION =
      KafkaInternals.findField(CompletedFetch.class, "partition", TopicPartition.class);
  private static final VarHandle BATCHES =
      KafkaInternals.findField(CompletedFetch.class, "batches", Iterator.class);

  private final Predicate<String> isBoundedTopic;
  private final PollBudget budget;

  BoundedFetchQueue(Predicate<String> isBoundedTopic, PollBudget budget) {
    this.isBoundedTopic = isBoundedTopic;
    this.budget = budget;
  }

  /** {@code consumer} must use the classic group protocol, and must not have polled. */
  void installIn(KafkaConsumer<?, ?> consumer) {
    FetchBuffer buffer = (FetchBuffer) FETCH_BUFFER.get(FETCHER.get(DELEGATE.get(consumer)));
    KafkaInternals.setFinalField(buffer, "completedFetches", this);
  }

  /**
   * Every fetch is enqueued through this method, and a paused partition's fetch is enqueued again.
   */
  @Override
  public boolean addAll(Collection<? extends CompletedFetch> fetches) {
    for (CompletedFetch fetch : fetches) {
      Iterator<?> batches = (Iterator<?>) BATCHES.get(fetch);
      if (!(batches instanceof BatchIterator)
          && isBoundedTopic.test(((TopicPartition) PARTITION.get(fetch)).topic())) {
        KafkaInternals.setFinalField(fetch, "batches", new BatchIterator(batches, budget));
      }
    }
    return super.addAll(fetches);
  }

  private record BatchIterator(Iterator<?> batches, PollBudget budget)
      implements Iterator<RecordBatch> {
    @Override
    public boolean hasNext() {
      return batches.hasNext();
    }

    @Override
    public RecordBatch next() {
      RecordBatch next = (RecordBatch) batches.next();
      return next instanceof DefaultRecordBatch batch ? new BoundedBatch(batch, budget) : next;
    }
  }
}
