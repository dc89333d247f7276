package dev.longview.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.SegmentDefinition.Kind;
import java.time.LocalDate;
import java.time.Period;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SegmentDefinitionTest {
  @Test
  void readsEveryOptionOfInactive() {
    assertThat(
            readSegment(
                "{inactive: 12 months, at: 2026-08-03, clicks_only: true, human_only: true, min_sends: 6, mailable: true, allow_gaps: true, business_unit: 7001}"))
        .contains(
            new SegmentDefinition(
                Kind.INACTIVE,
                List.of(Period.ofMonths(12)),
                List.of(),
                LocalDate.parse("2026-08-03"),
                true,
                true,
                6,
                true,
                true,
                7001L));
  }

  @Test
  void suppliesDefaultTiersAndBands() {
    assertThat(readSegment("{engagement_tiers: true}"))
        .isEqualTo(readSegment("{engagement_tiers: [30 days, 90 days, 180 days]}"));
    assertThat(readSegment("{send_frequency: 4 weeks}").orElseThrow().bands())
        .containsExactly(1, 3, 6, 11);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {mailable: true}                           | segment: needs exactly one of inactive,
          {inactive: 1 year, new: 30 days}           | segment: needs exactly one of inactive,
          {inactive: 12}                             | segment.inactive: must be a period
          {inactive: 101 years}                      | segment.inactive: must be a period
          {inactive: 1 year, bands: [1]}             | segment.bands: is not a setting
          {inactive: 1 year, at: tomorrow}           | segment.at: must be a day
          {inactive: 1 year, business_unit: -1}      | segment.business_unit: must be a MID
          {engagement_tiers: [3 months, 30 days]}    | segment.engagement_tiers: must be true, or
          {engagement_tiers: false}                  | segment.engagement_tiers: must be true, or
          {send_frequency: 30 days, bands: [0, 2]}   | segment.bands: must be up to 20 positive
          {send_frequency: 30 days, bands: [2, many]} | segment.bands: must be up to 20 positive
          """)
  void namesInvalidSetting(String yaml, String expectedMessage) {
    assertThatThrownBy(() -> readSegment(yaml))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(expectedMessage);
  }

  private static Optional<SegmentDefinition> readSegment(String yaml) {
    return SettingsSource.ofText("segment: " + yaml).read(SegmentDefinition::read);
  }
}
