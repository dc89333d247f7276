package dev.longview.service.query;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compares the inactive segment with the known truth of a {@link SimulatedAudience}, and prints the
 * figures of docs/answers.md. The properties {@code audience.seed} and {@code audience.size} select
 * another audience.
 */
class FlagAccuracyTest {
  private static final LocalDate TODAY = LocalDate.ofInstant(SimulatedAudience.END, ZoneOffset.UTC);
  private static final Instant WINDOW_START =
      TODAY.minusMonths(12).atStartOfDay(ZoneOffset.UTC).toInstant();

  private record Accuracy(
      long inactiveCount, long listedInactiveCount, long readerCount, long listedReaderCount) {}

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void findsMoreInactivePeopleThanDefaultAndListsFewerReadersThanClicksOnly(boolean hasUserAgents)
      throws SQLException {
    SimulatedAudience audience =
        new SimulatedAudience(
            Long.getLong("audience.seed", 1),
            Integer.getInteger("audience.size", 400),
            hasUserAgents);
    try (InMemoryTables tables = new InMemoryTables(ZoneOffset.UTC)) {
      audience.insertInto(tables);
      InactiveSegmentRequest request = InactiveSegmentRequest.createDefault(true);
      Accuracy byDefault = measureAccuracy(audience, tables, request);
      Accuracy clicksOnly = measureAccuracy(audience, tables, request.withClicksOnly());
      Accuracy humanOnly = measureAccuracy(audience, tables, request.withHumanOnly());
      System.out.printf(
          "User agents: %s%ndefault: %s%n--clicks-only: %s%n--human-only: %s%n",
          hasUserAgents, byDefault, clicksOnly, humanOnly);
      assertThat(humanOnly.listedInactiveCount()).isGreaterThan(byDefault.listedInactiveCount());
      assertThat(humanOnly.listedReaderCount()).isLessThan(clicksOnly.listedReaderCount());
    }
  }

  private static Accuracy measureAccuracy(
      SimulatedAudience audience, InMemoryTables tables, InactiveSegmentRequest request)
      throws SQLException {
    String query =
        new SegmentSql(request.toDefinition(), TODAY, ZoneOffset.UTC, true).buildBaseQuery(false);
    long[][] counts = new long[2][2];
    for (List<Object> row :
        tables.queryRows("SELECT SubscriberID, inactive FROM (" + query + ")")) {
      boolean isReader =
          !audience
              .lastReadTimes
              .getOrDefault((Long) row.getFirst(), Instant.MIN)
              .isBefore(WINDOW_START);
      counts[isReader ? 1 : 0][0]++;
      counts[isReader ? 1 : 0][1] += row.getLast().equals(true) ? 1 : 0;
    }
    return new Accuracy(counts[0][0], counts[0][1], counts[1][0], counts[1][1]);
  }
}
