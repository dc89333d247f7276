package dev.longview.service.sink;

import dev.longview.common.errors.LongviewException;
import dev.longview.connect.ConnectApi;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.storage.kafka.ConsumerLag;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds the sinks of a history, by their consumer groups and their registrations, and reads their
 * lag from Kafka and their failures from their workers. It does not start the embedded broker.
 */
public final class SinkMonitor {
  private static final Duration WORKER_TIMEOUT = Duration.ofSeconds(2);

  /** A sink that `connect` restarts runs for some seconds before it fails again. */
  private static final Duration RESTART_PERIOD = Duration.ofMinutes(2);

  private final Path dataDirectory;
  private final Topics topics;
  private final Optional<KafkaClients> kafkaClients;
  private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  private final Set<URI> unreachableWorkers = new HashSet<>();

  public SinkMonitor(HistoryRuntime runtime) {
    dataDirectory = runtime.getDataDirectory().getRoot();
    topics = new Topics(runtime.getConfiguredSettings().kafka().prefix());
    kafkaClients = runtime.findRunningKafka().map(KafkaRuntime::getKafkaClients);
  }

  /** Lists the sinks, sorted by name. */
  public List<SinkStatus> listSinks() {
    Map<String, SinkRegistration> registrations = SinkRegistration.readAll(dataDirectory);
    Set<String> names = new TreeSet<>(registrations.keySet());
    kafkaClients.ifPresent(clients ->
        KafkaClients.await(clients.getAdmin().listGroups().valid())
            .forEach(group -> names.add(group.groupId())));
    return names.stream()
        .filter(name -> name.startsWith(topics.getSinkPrefix()))
        .map(name -> readStatus(name, Optional.ofNullable(registrations.get(name))))
        .toList();
  }

  private SinkStatus readStatus(String name, Optional<SinkRegistration> registration) {
    String table = name.substring(topics.getSinkPrefix().length()).replaceFirst("\\..*", "");
    String topic = topics.getHistoryTopic(table);
    Optional<ConsumerLag> lag =
        kafkaClients
            .filter(clients ->
                KafkaClients.await(clients.getAdmin().listTopics().names()).contains(topic))
            .map(clients ->
                new ConsumerLag(clients, List.of(topic), clients.getCommittedOffsets(name)));
    Optional<Long> lagRecords = lag.map(measured -> measured.countRecordsByTopic().get(topic));
    boolean isBehind = lagRecords.filter(count -> count > 0).isPresent();
    Optional<Instant> oldestUnread =
        lag.filter(_ -> isBehind).flatMap(ConsumerLag::findOldestUnreadTime);
    Optional<SinkStatus.Failure> currentFailure = registration.flatMap(this::fetchFailure);
    Optional<SinkStatus.Failure> lastFailure =
        currentFailure.or(() -> registration.map(SinkRegistration::lastFailure));
    boolean isRestarting =
        isBehind
            && lastFailure
                .filter(failure -> failure.at().plus(RESTART_PERIOD).isAfter(now))
                .isPresent();
    SinkStatus.State state =
        currentFailure.isPresent() || isRestarting
            ? SinkStatus.State.FAILED
            : kafkaClients.filter(clients -> clients.hasMembers(name)).isPresent()
                ? SinkStatus.State.RUNNING
                : SinkStatus.State.STOPPED;
    return new SinkStatus(
        name,
        table,
        state,
        lagRecords.orElse(null),
        lag.map(_ -> Math.max(0, Duration.between(oldestUnread.orElse(now), now).toSeconds()))
            .orElse(null),
        lastFailure.orElse(null));
  }

  private Optional<SinkStatus.Failure> fetchFailure(SinkRegistration registration) {
    URI url = registration.workerUrl();
    if (unreachableWorkers.contains(url)) {
      return Optional.empty();
    }
    try {
      return new ConnectApi(url, WorkerLogin.find(dataDirectory, url).orElse(null), WORKER_TIMEOUT)
          .fetchStatus(registration.name())
          .failure()
          .map(message -> new SinkStatus.Failure(now, message));
    } catch (LongviewException _) {
      unreachableWorkers.add(url);
      return Optional.empty();
    }
  }
}
