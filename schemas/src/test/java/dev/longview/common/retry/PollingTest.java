package dev.longview.common.retry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.LongviewException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PollingTest {
  private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

  @Test
  void evaluatesConditionUntilTrue() {
    AtomicInteger evaluationCount = new AtomicInteger();

    assertThat(
            Polling.waitUntil(
                () -> evaluationCount.incrementAndGet() == 3, FOREVER, Duration.ofMillis(1)))
        .isTrue();
    assertThat(evaluationCount).hasValue(3);
  }

  @Test
  void evaluatesConditionBeforeTimingOut() {
    assertThat(Polling.waitUntil(() -> true, Duration.ZERO, FOREVER)).isTrue();
    assertThat(Polling.waitUntil(() -> false, Duration.ZERO, FOREVER)).isFalse();
  }

  @Test
  void throwsAndKeepsInterruptStatusWhenInterrupted() {
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> Polling.waitUntil(() -> false, FOREVER, Duration.ofMillis(1)))
        .isInstanceOf(LongviewException.class);
    assertThat(Thread.interrupted()).isTrue();
  }
}
