package dev.longview.service.verify;

import dev.longview.storage.record.DamagedHistoryException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The result of a verification. The component names are the JSON output's field names.
 *
 * @param rows the number of rows in the history topics, by table
 * @param differences the total number of differences
 * @param lostFromKafka the number of differences that show that Kafka has lost a record
 * @param examples the first differences found
 */
public record VerificationReport(
    Map<String, Long> rows, long differences, long lostFromKafka, List<Difference> examples) {
  public long computeTotalRowCount() {
    return rows.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Returns the damage, if any difference shows that Kafka has lost a record. */
  public Optional<DamagedHistoryException> findDamage() {
    return lostFromKafka == 0
        ? Optional.empty()
        : Optional.of(
            new DamagedHistoryException(
                "The read model or the state shows %,d records that it has lost."
                    .formatted(lostFromKafka)));
  }

  /** Accumulates the differences as they are found. */
  static final class Builder {
    private static final int MAX_EXAMPLES = 100;

    final Map<String, Long> rowCounts = new TreeMap<>();
    private final List<Difference> examples = new ArrayList<>();
    private long differenceCount;
    private long lostFromKafkaCount;

    void add(Difference difference) {
      lostFromKafkaCount += difference.problem().isLossInKafka() ? 1 : 0;
      if (differenceCount++ < MAX_EXAMPLES) {
        examples.add(difference);
      }
    }

    void addAll(VerificationReport report) {
      rowCounts.putAll(report.rows());
      report.examples().stream().limit(MAX_EXAMPLES - examples.size()).forEach(examples::add);
      differenceCount += report.differences();
      lostFromKafkaCount += report.lostFromKafka();
    }

    VerificationReport build() {
      return new VerificationReport(rowCounts, differenceCount, lostFromKafkaCount, examples);
    }
  }
}
