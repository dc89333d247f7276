package dev.longview.streams.processor;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.internal.KafkaInternals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;

class GroupingConsumerTest {
  @Property(tries = 30, seed = "20270108")
  void groupsEveryRecordInOrderUnderItsGroupsFirstOffset(@ForAll long seed) {
    Random random = new Random(seed);
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (long offset = 0; offset < 5000; offset += 1 + random.nextInt(3)) {
      int valueBytes = random.nextInt(100) == 0 ? 480 << 10 : random.nextInt(-1, 100);
      records.add(
          new ConsumerRecord<>(
              "input",
              0,
              offset,
              offset,
              TimestampType.LOG_APPEND_TIME,
              ConsumerRecord.NULL_SIZE,
              valueBytes,
              null,
              null,
              KafkaInternals.createHeaders(),
              Optional.empty()));
    }

    List<ConsumerRecord<byte[], byte[]>> envelopes = GroupingConsumer.createEnvelopes(records);

    List<ConsumerRecord<byte[], byte[]>> ungrouped = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> envelope : envelopes) {
      List<ConsumerRecord<byte[], byte[]>> group =
          ((RecordGroup.Input) requireNonNull(RecordGroup.find(envelope.headers()))).records();
      assertThat(envelope.offset()).isEqualTo(group.getFirst().offset());
      assertThat(group.subList(0, group.size() - 1))
          .allMatch(record -> record.serializedValueSize() < GroupingConsumer.TARGET_GROUP_BYTES);
      ungrouped.addAll(group);
    }
    assertThat(ungrouped).isEqualTo(records);
    assertThat(envelopes).hasSizeLessThan(records.size() / 10);
  }

  @Test
  void ignoresProducersHeaderWithTheKeyOfAGroup() {
    assertThat(RecordGroup.find(KafkaInternals.createHeaders().add(RecordGroup.HEADER_KEY, null)))
        .isNull();
  }
}
