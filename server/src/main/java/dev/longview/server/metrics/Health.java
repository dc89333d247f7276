package dev.longview.server.metrics;

import dev.longview.runtime.DamageGuard;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.StreamsSupervisor;
import java.util.Optional;
import org.apache.kafka.streams.KafkaStreams;
import org.jspecify.annotations.Nullable;

/**
 * The liveness and readiness of the service. The failure reasons contain no row data. Thread-safe.
 */
public final class Health {
  private volatile @Nullable KafkaRuntime kafkaRuntime;
  private volatile boolean stopping;
  private final DamageGuard damageGuard;

  public Health(DamageGuard damageGuard) {
    this.damageGuard = damageGuard;
  }

  /** Called once the topology has started and the read model has caught up. */
  public void markStarted(KafkaRuntime startedRuntime) {
    kafkaRuntime = startedRuntime;
  }

  public void markStopping() {
    stopping = true;
  }

  public Optional<String> findLivenessFailure() {
    KafkaRuntime startedRuntime = kafkaRuntime;
    if (startedRuntime != null && startedRuntime.getTopologyClient().getStreams().hasFailed()) {
      return Optional.of("Kafka Streams has stopped");
    }
    if (damageGuard.getRecordedDamage().isPresent()) {
      return Optional.of("Kafka's copy of the history is damaged");
    }
    if (startedRuntime != null
        && startedRuntime.getIndexer().getLastFailure().orElse(null) instanceof Error) {
      return Optional.of("The read model has stopped");
    }
    return Optional.empty();
  }

  public Optional<String> findReadinessFailure() {
    KafkaRuntime startedRuntime = kafkaRuntime;
    if (stopping || startedRuntime == null) {
      return Optional.of(stopping ? "Stopping" : "Starting");
    }
    StreamsSupervisor streams = startedRuntime.getTopologyClient().getStreams();
    if (streams.isBackingOff()) {
      return Optional.of("Waiting for the schema registry or Kafka to come back");
    }
    // Streams reaches RUNNING only after the state of all its active tasks has been restored.
    if (streams.getState() != KafkaStreams.State.RUNNING) {
      return findLivenessFailure().or(() -> Optional.of("Joining the group and restoring state"));
    }
    return startedRuntime
        .getIndexer()
        .getLastFailure()
        .map(failure -> "The read model can't follow Kafka");
  }
}
