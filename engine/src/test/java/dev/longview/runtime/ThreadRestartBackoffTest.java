package dev.longview.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.streams.errors.StreamsException;
import org.junit.jupiter.api.Test;

class ThreadRestartBackoffTest {
  private final ThreadRestartBackoff backoff = new ThreadRestartBackoff();

  @Test
  void replacesThreadWhoseTransactionTheBrokerHasEnded() {
    Throwable failure =
        new StreamsException(new KafkaException(new InvalidTxnStateException("Aborted")));

    assertThat(backoff.backOffIfRetriable(failure, () -> false)).isTrue();
  }

  @Test
  void doesNotReplaceThreadAfterPermanentFailure() {
    Throwable failure = new StreamsException(new TopicAuthorizationException("Denied"));

    assertThat(backoff.backOffIfRetriable(failure, () -> false)).isFalse();
  }
}
