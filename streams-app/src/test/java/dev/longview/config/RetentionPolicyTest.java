package dev.longview.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.storage.metadata.EffectiveRetention;
import java.time.LocalDate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetentionPolicyTest {
  @ParameterizedTest
  @CsvSource({
    "1 year, month, 2016-06-05, 2015-06-01",
    "1 year, quarter, 2016-06-05, 2015-04-01",
    // A row dated 2015-04-29 is retained on 2016-04-30 and expires on 2016-05-01.
    "1 year, month, 2016-04-30, 2015-04-01",
    "1 year, month, 2016-05-01, 2015-05-01",
    "1 year, year, 2016-06-05, 2015-01-01",
    "2 weeks, week, 2016-06-05, 2016-05-16",
    "1 month, day, 2023-03-31, 2023-02-28",
    "1 month, day, 2024-03-31, 2024-02-29",
    "1 year, day, 2024-02-29, 2023-02-28",
    "24 months, day, 2026-02-28, 2024-02-28",
    "24 months, day, 2026-03-01, 2024-03-01",
    "1 quarter, quarter, 2024-05-31, 2024-01-01",
  })
  void computesCutoffBySubtractingPeriodAndTruncatingToPrecision(
      String period, String precision, LocalDate day, LocalDate expectedCutoff) {
    assertThat(
            parsePolicy("period: %s, precision: %s".formatted(period, precision))
                .computeCutoff(day))
        .contains(expectedCutoff);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          period: 1 year                     | period: 12 months                  | false
          period: 2 years                    | period: 1 year                     | false
          period: forever                    | period: 1 year                     | false
          period: 1 year, precision: month   | period: 1 year                     | false
          period: 1 year                     | period: forever                    | true
          period: 365 days                   | period: 1 year                     | true
          period: 1 year                     | period: 1 year, precision: month   | true
          period: 1 year                     | period: 1 year, basis: load        | true
          period: 1 year                     | period: 1 year, anchor: last-load  | true
          """)
  void detectsPolicyChangesThatDeleteSooner(
      String proposed, String current, boolean expectedDeletesSooner) {
    assertThat(EffectiveRetention.deletesSooner(parsePolicy(proposed), parsePolicy(current)))
        .isEqualTo(expectedDeletesSooner);
  }

  @Test
  void prefersTableRetentionToGlobalRetention() {
    Settings settings =
        SettingsFile.parse(
            "retention: {period: 2 years, precision: month}\ntables: {opens: {retention: {period: 1 year}}}");

    assertThat(settings.getTable("opens").retention().describe())
        .isEqualTo("1 year from the event, by month");
    assertThat(settings.getTable("last_opens").retention())
        .isEqualTo(settings.getTable("opens").retention());
    assertThat(settings.getTable("jobs").retention().describe())
        .isEqualTo("2 years from loading, by month");
  }

  @Test
  void reportsAllValidationErrorsWithTheirPaths() {
    assertThatThrownBy(() ->
            SettingsFile.parse(
                """
                zone: Mars
                retension: 1 year
                tables: {jobs: {retention: {period: soon, basis: event}}}
                kafka: {bootstrap.servers: "${NOT_SET}"}
                """))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll(
            "zone: must be",
            "retension: is not a setting",
            "tables.jobs.retention.period: must be",
            "tables.jobs.retention.basis",
            "NOT_SET");
  }

  private static RetentionPolicy parsePolicy(String settings) {
    return SettingsFile.parse("retention: {" + settings + "}").getTable("opens").retention();
  }
}
