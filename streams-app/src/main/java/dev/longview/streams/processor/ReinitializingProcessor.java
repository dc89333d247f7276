package dev.longview.streams.processor;

import static java.util.Objects.requireNonNull;

import dev.longview.internal.CommitHook;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A processor that recreates its {@link Stage} at each {@code init}. Streams reinitialises a
 * processor after a transaction abort, and everything that the stage buffered must then be
 * discarded.
 */
public final class ReinitializingProcessor
    implements Processor<byte[], byte[], RecordDestination, byte[]> {
  /**
   * The processing logic and buffers of a processor. An instance is used until its task aborts a
   * transaction or closes.
   */
  public interface Stage {
    /** Processes consecutive records of the input partition. {@code records} is not empty. */
    void process(List<ConsumerRecord<byte[], byte[]>> records);

    /** Forwards or stores everything that the stage has buffered. */
    void beforeCommit();
  }

  private final String hookName;

  private final BiFunction<ProcessorContext<RecordDestination, byte[]>, Punctuators, Stage>
      stageFactory;
  private @Nullable ProcessorContext<RecordDestination, byte[]> context;
  private @Nullable Punctuators punctuators;
  private @Nullable Stage stage;
  private CommitHook.@Nullable Registration hookRegistration;

  /** {@code hookName} names a {@link CommitHook} store that is connected to the processor. */
  public ReinitializingProcessor(
      String hookName,
      BiFunction<ProcessorContext<RecordDestination, byte[]>, Punctuators, Stage> stageFactory) {
    this.hookName = hookName;
    this.stageFactory = stageFactory;
  }

  @Override
  public void init(ProcessorContext<RecordDestination, byte[]> context) {
    close();
    this.context = context;
    punctuators = new Punctuators(context);
    stage = stageFactory.apply(context, punctuators);
    hookRegistration = CommitHook.register(context, hookName, stage::beforeCommit);
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    requireNonNull(hookRegistration).markUnflushed();
    requireNonNull(stage)
        .process(
            RecordGroup.find(record.headers()) instanceof RecordGroup.Input(var records)
                ? records
                : List.of(toConsumerRecord(record)));
  }

  /** Converts a record of the test driver, which has no {@link GroupingConsumer}. */
  private ConsumerRecord<byte[], byte[]> toConsumerRecord(Record<byte[], byte[]> record) {
    RecordMetadata origin = requireNonNull(context).recordMetadata().orElseThrow();
    return new ConsumerRecord<>(
        origin.topic(),
        origin.partition(),
        origin.offset(),
        record.timestamp(),
        TimestampType.CREATE_TIME,
        ConsumerRecord.NULL_SIZE,
        ConsumerRecord.NULL_SIZE,
        record.key(),
        record.value(),
        record.headers(),
        Optional.empty());
  }

  @Override
  public void close() {
    if (punctuators != null) {
      punctuators.cancelAll();
    }
  }
}
