package dev.longview.benchmarks.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WorkloadTest {
  private static final LocalDate TODAY = LocalDate.of(2026, 8, 3);
  private static final TrafficGenerator TRAFFIC = new TrafficGenerator(TrafficMix.TUNING, TODAY);

  @ParameterizedTest
  @EnumSource
  void generatesApproximatelyRequestedRowCount(Workload workload) {
    assertThat(workload.generateEvents(TRAFFIC, 200_000).forEach(row -> {}))
        .isBetween(180_000L, 220_000L);
  }

  @ParameterizedTest
  @EnumSource
  void generatesDeterministicallyFromSeed(Workload workload) {
    List<Map<String, Object>> rows = collectRows(workload.generateEvents(TRAFFIC, 2000));
    assertThat(
            collectRows(
                workload.generateEvents(new TrafficGenerator(TrafficMix.TUNING, TODAY), 2000)))
        .isEqualTo(rows);
    assertThat(
            collectRows(
                workload.generateEvents(
                    new TrafficGenerator(TrafficMix.TUNING.withSeed(2), TODAY), 2000)))
        .isNotEqualTo(rows);
  }

  @Test
  void generatesBackfillAsPermutationOfTwoYears() {
    List<Map<String, Object>> inOrder = collectRows(TRAFFIC.generateTwoYears(5000));
    List<Map<String, Object>> shuffled = collectRows(TRAFFIC.generateBackfill(5000));
    assertThat(shuffled).hasSameSizeAs(inOrder).isNotEqualTo(inOrder);
    assertThat(new HashSet<>(shuffled).equals(new HashSet<>(inOrder))).isTrue();
  }

  @Test
  void generatesDistinctSparseUnsortedIdsInCampaign() {
    List<Long> ids =
        collectRows(TRAFFIC.generateCampaigns(1_000_000).limit(1000)).stream()
            .map(row -> (Long) row.get("SubscriberID"))
            .toList();
    assertThat(ids).doesNotHaveDuplicates().isNotEqualTo(ids.stream().sorted().toList());
    assertThat(Collections.max(ids) - Collections.min(ids))
        .isGreaterThan(100L * TrafficMix.TUNING.subscriberCount());
  }

  private static List<Map<String, Object>> collectRows(Events events) {
    List<Map<String, Object>> rows = new ArrayList<>();
    events.forEach(row -> rows.add(row.toMap()));
    return rows;
  }
}
