package dev.longview.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.BuiltInTables;
import java.time.Duration;
import java.time.Period;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DerivedTableSettingsTest {
  @Test
  void readsDeclarationApartFromOtherTables() {
    Settings settings =
        SettingsFile.parse(
            "tables: {top: {query: FROM opens, identity: JobID, requires: {period: 12 months, tables: [Opens]}, refresh: 1 day}}");

    assertThat(settings.derivedTables())
        .containsExactly(
            new DerivedTableSettings(
                "top",
                new DerivedTableSettings.Query("FROM opens"),
                List.of("JobID"),
                new DerivedTableSettings.Requirement(Period.ofMonths(12), List.of("opens")),
                Duration.ofDays(1)));
    assertThat(settings.listDefinitions()).isEqualTo(BuiltInTables.ALL);
  }

  @Test
  void digestsOnlySettingsThatDetermineRows() {
    String digest = computeDigest("segment: {inactive: 12 months}");

    assertThat(computeDigest("segment: {inactive: 12 months}, refresh: 1 day")).isEqualTo(digest);
    assertThat(computeDigest("segment: {inactive: 11 months}")).isNotEqualTo(digest);
    assertThat(computeDigest("segment: {new: 12 months}")).isNotEqualTo(digest);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          opens: {query: FROM sent} | is a built-in table
          send_summary: {query: FROM sent} | taken by one of Longview's views
          top: {query: FROM sent, segment: {inactive: 1 year}} | has both query and segment
          top: {query: FROM sent, columns: {id: long}} | tables.top.columns: can't be set
          top: {query: FROM sent, retention: forever} | tables.top.retention: can't be set
          top: {query: FROM sent, secure: [id]} | tables.top.secure: is not a setting
          top: {query: FROM sent, identity: [id, ID]} | names a column twice
          top: {query: FROM sent, requires: {tables: [sent]}} | tables.top.requires.period: is missing
          top: {query: FROM sent, refresh: daily} | tables.top.refresh: must be a duration
          top: {segment: {inactive: 1 year}, identity: [SubscriberID]} | is always [SubscriberKey]
          """)
  void refusesInvalidDeclaration(String table, String expectedMessage) {
    assertThatThrownBy(() -> SettingsFile.parse("tables: {" + table + "}"))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(expectedMessage);
  }

  private static String computeDigest(String declaration) {
    return SettingsFile.parse("tables: {top: {" + declaration + "}}")
        .derivedTables()
        .getFirst()
        .computeDigest();
  }
}
