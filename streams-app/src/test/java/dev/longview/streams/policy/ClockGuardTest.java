package dev.longview.streams.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.json.Json;
import dev.longview.config.SettingsFile;
import dev.longview.storage.metadata.ClockGuardState;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClockGuardTest {
  private static final Instant NO_EVENT = Instant.MIN;

  private ClockGuardState state =
      Json.read("{\"seen\":\"" + toInstant(0) + "\"}", ClockGuardState.class);

  @Test
  void doesNotAccumulateSmallClockSteps() {
    for (int day = 1; day <= 60; day++) {
      runCommand("boot-" + day, 0, day, NO_EVENT);
    }
    assertThat(createGuard("other", 0).getRetentionTime(toInstant(60))).isEqualTo(toInstant(7));
    assertThat(state.checkpoints()).hasSize(32);
  }

  @Test
  void verifiesCorrectClockByUptimeWithoutEvents() {
    runCommand("a", 5, 0, NO_EVENT);
    assertThat(createGuard("a", 405).getRetentionTime(toInstant(400))).isEqualTo(toInstant(400));
    assertThat(createGuard("b", 405).getRetentionTime(toInstant(400))).isEqualTo(toInstant(0));
  }

  @Test
  void advancesRetentionTimeByUptimeWhenClockIsWrong() {
    runCommand("a", 0, 0, NO_EVENT);
    for (int day = 1; day <= 100; day++) {
      runCommand("a", day, day + 40, NO_EVENT);
      assertThat(createGuard("a", day).getRetentionTime(toInstant(day + 40)))
          .isEqualTo(toInstant(day));
    }
  }

  @Test
  void countsIntervalOnceAcrossTwoMachines() {
    for (int day = 0; day <= 30; day++) {
      runCommand("a", day, day, NO_EVENT);
      runCommand("b", day + 9, day, NO_EVENT);
    }
    assertThat(createGuard("b", 39).getRetentionTime(toInstant(60))).isEqualTo(toInstant(30));
  }

  @Test
  void revokesConfirmationAfterClockCorrection() {
    runCommand("a", 0, 0, toInstant(0));
    state = createGuard("a", 0).createConfirmedState(toInstant(40));
    assertThat(createGuard("a", 0).getRetentionTime(toInstant(40))).isEqualTo(toInstant(40));

    runCommand("b", 0, 1, NO_EVENT);
    assertThat(createGuard("a", 1).getRejectionTime(toInstant(1))).isEqualTo(toInstant(1));
    assertThat(createGuard("a", 1).getRetentionTime(toInstant(40))).isEqualTo(toInstant(1));
  }

  @Test
  void doesNotTreatClockBehindProvenTimeAsCorrection() {
    runCommand("a", 0, 30, toInstant(28));
    runCommand("a", 0, 10, NO_EVENT);
    assertThat(createGuard("a", 0).getRejectionTime(toInstant(10))).isEqualTo(toInstant(30));
    assertThat(createGuard("a", 0).getLoadTime(toInstant(10))).isEqualTo(toInstant(28));

    state = createGuard("a", 0).createConfirmedState(toInstant(10));
    assertThat(createGuard("a", 0).getRejectionTime(toInstant(10))).isEqualTo(toInstant(10));
  }

  @ParameterizedTest
  @CsvSource({"forever, 7", "24 months, 7", "20 days, 5", "3 days, 2"})
  void limitsToleranceToQuarterOfShortestRetentionPeriod(String period, int toleranceDays) {
    EffectiveRetention policy =
        new EffectiveRetention(
            SettingsFile.parse("retention: " + period).getTable("opens").retention());
    ClockGuard guard =
        ClockGuard.of(
            MetadataStore.of(
                List.of(
                    new MetadataRecord(
                        MetadataTypes.CLOCK.name(), ClockGuardState.ID, Json.write(state)),
                    new MetadataRecord(
                        MetadataTypes.RETENTION.name(), "opens", Json.write(policy)))));
    assertThat(guard.isHeld(toInstant(toleranceDays))).isFalse();
    assertThat(guard.isHeld(toInstant(toleranceDays).plusSeconds(1))).isTrue();
  }

  private void runCommand(String bootId, int uptimeDays, int clockDay, Instant eventTime) {
    createGuard(bootId, uptimeDays)
        .computeNextState(toInstant(clockDay), eventTime, ZoneOffset.UTC)
        .ifPresent(next -> state = Json.read(Json.write(next), ClockGuardState.class));
  }

  private ClockGuard createGuard(String bootId, int uptimeDays) {
    return new ClockGuard(
        state, new Uptime(bootId, Duration.ofDays(uptimeDays)), Duration.ofDays(7));
  }

  private static Instant toInstant(int day) {
    return Instant.parse("2026-06-01T12:00:00Z").plus(Duration.ofDays(day));
  }
}
