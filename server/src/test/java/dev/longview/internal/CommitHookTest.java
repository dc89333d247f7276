package dev.longview.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.Settings;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.streams.LongviewTopology;
import dev.longview.streams.StreamsSettings;
import dev.longview.streams.policy.PolicyCache;
import dev.longview.streams.processor.HistoryProducer;
import dev.longview.streams.processor.NodeNames;
import dev.longview.streams.processor.TopologyContext;
import dev.longview.streams.recovery.Changelog;
import dev.longview.testing.Events;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.QueryableStoreType;
import org.apache.kafka.streams.state.internals.StateStoreProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the real topology with a hook that Kafka Streams no longer flushes. */
class CommitHookTest {
  private int sentEventCount;

  @Test
  void refusesCommitWithoutFlushAndLosesNoRow(@TempDir Path directory) throws Exception {
    try (TestHistory history = new TestHistory(directory, "")) {
      KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
      KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
      Topics topics = kafkaClients.getTopics();
      TopicPartition input = new TopicPartition(topics.getInputTopic("opens"), 0);

      assertThat(runUntilFailure(history, NodeNames.IDENTIFY_HOOK, directory))
          .hasMessageContainingAll(input.toString(), "refused the commit");
      assertThat(kafkaClients.getCommittedOffsets()).isEmpty();

      assertThat(runUntilFailure(history, NodeNames.DEDUPLICATE_HOOK, directory))
          .hasMessageContainingAll(topics.getKeyedTopic(), "refused the commit");

      history.load(List.of(Events.createOpen(2, 1, 0).toRow()));
      assertThat(history.queryRows("opens")).hasSize(sentEventCount + 1);
    }
  }

  /** Returns the root cause of the failure of a Streams instance whose hook is disabled. */
  private Throwable runUntilFailure(TestHistory history, String hookName, Path directory)
      throws Exception {
    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    CompletableFuture<Boolean> hookDisabled = new CompletableFuture<>();
    try (KafkaStreams streams = createStreams(history, directory.resolve(hookName))) {
      // The only stream thread calls the listener, after it has initialized the processors.
      streams.setStateListener((state, _) -> {
        if (state == KafkaStreams.State.RUNNING) {
          streams
              .store(StoreQueryParameters.fromNameAndType(hookName, new HookStoreType()))
              .forEach(CommitHook::clearCache);
          hookDisabled.complete(true);
        }
      });
      streams.setUncaughtExceptionHandler(cause -> {
        failure.complete(cause);
        return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
      });
      streams.start();
      // Streams may process and commit earlier events before it reports RUNNING.
      hookDisabled.get(2, TimeUnit.MINUTES);
      sendEvent(history);
      Throwable cause = failure.get(2, TimeUnit.MINUTES);
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      return cause;
    }
  }

  private void sendEvent(TestHistory history) {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      byte[] event = Events.createOpen(1, ++sentEventCount, 0).toJson().getBytes(UTF_8);
      String topic = kafkaClients.getTopics().getInputTopic("opens");
      KafkaClients.await(producer.send(new ProducerRecord<>(topic, 0, null, event)));
    }
  }

  private static KafkaStreams createStreams(TestHistory history, Path stateDirectory) {
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    Settings settings = history.getRuntime().getSettings();
    InstantSource clock = history.getRuntime().getClock();
    var _ =
        new Changelog(
                kafkaClients,
                kafkaRuntime.getMetadataStore(),
                kafkaRuntime.getRegistry(),
                settings,
                stateDirectory.resolve("scratch"),
                clock)
            .ensureValid();
    TopologyContext context =
        new TopologyContext(
            kafkaClients.getTopics(),
            new PolicyCache(
                kafkaRuntime.getMetadataStore(),
                kafkaRuntime.getMetadataStore()::refresh,
                settings.zone()),
            kafkaRuntime.getRegistry(),
            settings.zone(),
            clock,
            (_, _) -> {});
    return new KafkaStreams(
        LongviewTopology.build(context),
        StreamsSettings.of(
            kafkaClients.getTopics(),
            kafkaRuntime.getPartitionCount(),
            1,
            kafkaClients.getClientSettings(),
            stateDirectory,
            true),
        HistoryProducer.createClientSupplier(null));
  }

  /** Queries the hooks of all tasks. */
  private static final class HookStoreType implements QueryableStoreType<List<CommitHook>> {
    @Override
    public boolean accepts(StateStore store) {
      return store instanceof CommitHook;
    }

    @Override
    public List<CommitHook> create(StateStoreProvider provider, String name) {
      List<?> stores = provider.stores(name, this);
      return stores.stream().map(CommitHook.class::cast).toList();
    }
  }
}
