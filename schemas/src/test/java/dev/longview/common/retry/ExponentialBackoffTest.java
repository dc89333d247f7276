package dev.longview.common.retry;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExponentialBackoffTest {
  @Test
  void doublesDelayUpToMaximumWithoutOverflow() {
    ExponentialBackoff backoff =
        new ExponentialBackoff(Duration.ofSeconds(2), Duration.ofSeconds(15));

    assertThat(
            Stream.of(1, 2, 3, 4, 65, Integer.MAX_VALUE)
                .map(failureCount -> backoff.computeDelay(failureCount).toSeconds()))
        .containsExactly(2L, 4L, 8L, 15L, 15L, 15L);
  }
}
