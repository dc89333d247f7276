package dev.longview.service.ingest.soap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.storage.metadata.WriteOperation;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubscriberPlanTest {
  private static final Instant FULL_READ_AT = Instant.parse("2026-03-01T12:00:00Z");
  private static final Duration OVERLAP = Duration.ofHours(1);

  private final List<WriteOperation.Window> windows =
      new ArrayList<>(
          List.of(
              new WriteOperation.Window("subscribers", SubscriberPlan.FULL_READ, FULL_READ_AT)));

  @Test
  void readsAllRowsUnlessFullReadIsIntact() {
    windows.clear();
    addWindow(0, 1);

    assertThat(computeStart(2, Optional.empty())).isEqualTo(SubscriberPlan.FULL_READ);
  }

  @Test
  void resumesAtFirstHoleAfterFullRead() {
    addWindow(0, 1);
    addWindow(2, 3);

    assertThat(computeStart(4, Optional.empty())).isEqualTo(getTime(1).toInstant().minus(OVERLAP));
  }

  @ParameterizedTest
  @CsvSource({
    "6, 90, false",
    "7, 90, true",
    "1, 4, false",
    "2, 4, true",
    "0, 1, false",
    "1, 1, true"
  })
  void readsAllRowsWeeklyOrAtHalfOfRetention(int day, int retainedDays, boolean isFullRead) {
    addWindow(0, day);

    Instant start = computeStart(day, Optional.of(getTime(day - retainedDays).toLocalDate()));

    assertThat(start)
        .isEqualTo(isFullRead ? SubscriberPlan.FULL_READ : getTime(day).toInstant().minus(OVERLAP));
  }

  @ParameterizedTest
  @CsvSource({
    "0, 10, false",
    "1, 10, true",
    "2, 3000000, false",
    "3, 3000000, true",
    "7, 50000000, true"
  })
  void limitsFullReadsByListSize(int day, long storedCount, boolean isAllowed) {
    assertThat(SubscriberPlan.isFullReadAllowed(windows, getTime(day), storedCount))
        .isEqualTo(isAllowed);
  }

  private void addWindow(int fromDay, int toDay) {
    windows.add(
        new WriteOperation.Window(
            "subscribers", getTime(fromDay).toInstant(), getTime(toDay).toInstant()));
  }

  private Instant computeStart(int day, Optional<LocalDate> cutoffDay) {
    return SubscriberPlan.computeStart(windows, getTime(day), OVERLAP, cutoffDay);
  }

  private static ZonedDateTime getTime(int day) {
    return FULL_READ_AT.atZone(ZoneOffset.UTC).plusDays(day);
  }
}
