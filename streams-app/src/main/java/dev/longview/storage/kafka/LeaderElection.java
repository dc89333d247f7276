package dev.longview.storage.kafka;

import dev.longview.common.errors.LongviewException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Elects one leader among the candidate processes, for as long as it lives. The candidates join a
 * consumer group on the metadata topic's only partition, and the member that is assigned it is the
 * leader. A sticky assignor keeps the assignment when others join.
 */
public final class LeaderElection implements AutoCloseable {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  /**
   * A sole member needs a few seconds to become leader. One check is made per {@link
   * #CHECK_INTERVAL}.
   */
  private static final int MAX_SOLE_MEMBER_CHECKS = 180;

  private final KafkaClients kafkaClients;
  private final String group;
  private final String clientId;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Thread thread;
  private final CompletableFuture<String> electedMemberId = new CompletableFuture<>();
  private volatile boolean leader;
  private volatile @Nullable KafkaException failure;

  public LeaderElection(KafkaClients kafkaClients, String groupSuffix) {
    this(kafkaClients, groupSuffix, "longview-" + groupSuffix);
  }

  /** {@code clientIdPrefix} identifies this member to the other members. */
  public LeaderElection(KafkaClients kafkaClients, String groupSuffix, String clientIdPrefix) {
    this.kafkaClients = kafkaClients;
    group = kafkaClients.getTopics().prefix() + groupSuffix;
    clientId = clientIdPrefix + "@" + UUID.randomUUID();
    consumer =
        kafkaClients.createConsumer(
            Map.of(
                ConsumerConfig.GROUP_ID_CONFIG,
                group,
                ConsumerConfig.CLIENT_ID_CONFIG,
                clientId,
                ConsumerConfig.GROUP_PROTOCOL_CONFIG,
                "classic",
                ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
                CooperativeStickyAssignor.class.getName(),
                ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
                15_000,
                ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
                500,
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "latest"));
    consumer.subscribe(List.of(kafkaClients.getTopics().getMetadataTopic()));
    thread =
        Thread.ofPlatform()
            .daemon()
            .name("longview-election-" + groupSuffix)
            .start(this::runPollLoop);
  }

  public boolean isLeader() {
    return leader;
  }

  /** Returns the exception that ended this process's group membership, if any. */
  public Optional<KafkaException> getFailure() {
    return Optional.ofNullable(failure);
  }

  public void awaitLeadership() {
    awaitLeadership(_ -> {});
  }

  /**
   * Waits for leadership as long as the group has other members, and passes them to {@code onWait}
   * once a second. Throws if the brokers are unreachable, or don't assign the partition to a sole
   * member.
   */
  public void awaitLeadership(Consumer<List<MemberDescription>> onWait) {
    int soleMemberCheckCount = 0;
    while (!awaitResult()) {
      List<MemberDescription> others =
          kafkaClients.getMembers(group).stream()
              .filter(other -> !other.clientId().equals(clientId))
              .toList();
      if (!others.isEmpty()) {
        soleMemberCheckCount = 0;
        onWait.accept(others);
      } else if (++soleMemberCheckCount >= MAX_SOLE_MEMBER_CHECKS) {
        throw new LongviewException(
            ("Kafka has assigned no partition to the only member of group %s for %d seconds."
                    + " Check the brokers, then run the command again.")
                .formatted(group, CHECK_INTERVAL.toSeconds() * MAX_SOLE_MEMBER_CHECKS));
      }
    }
    KafkaClients.await(electedMemberId);
  }

  /**
   * Asks the coordinator whether the member id that was elected is still in the group. Unlike
   * {@link #isLeader}, the result is current after a pause of this process. Call it after {@link
   * #awaitLeadership}.
   */
  public boolean isElectedMemberInGroup() {
    String memberId = KafkaClients.await(electedMemberId);
    return kafkaClients.getMembers(group).stream().anyMatch(m -> m.consumerId().equals(memberId));
  }

  /** Returns whether the election was won or has failed within {@link #CHECK_INTERVAL}. */
  private boolean awaitResult() {
    return KafkaClients.await(
        electedMemberId
            .handle((_, _) -> true)
            .completeOnTimeout(false, CHECK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS));
  }

  private void runPollLoop() {
    try (consumer) {
      while (true) {
        consumer.poll(POLL_TIMEOUT);
        leader = !consumer.assignment().isEmpty();
        if (leader) {
          electedMemberId.complete(consumer.groupMetadata().memberId());
        }
      }
    } catch (WakeupException e) {
      electedMemberId.cancel(false);
    } catch (RuntimeException e) {
      failure = e instanceof KafkaException kafkaException ? kafkaException : new KafkaException(e);
      electedMemberId.completeExceptionally(e);
    } finally {
      leader = false;
    }
  }

  @Override
  public void close() {
    consumer.wakeup();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
