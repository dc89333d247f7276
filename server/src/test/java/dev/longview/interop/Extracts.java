package dev.longview.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Generates test files and events, in which subscriber N has the SubscriberID N and the
 * SubscriberKey person-N.
 */
final class Extracts {
  static final String EVENT_COLUMNS = "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate";

  @SuppressWarnings("TimeInStaticInitializer") // The value only needs to be recent and constant.
  static final Instant LAST_WEEK =
      Instant.now().minus(7, ChronoUnit.DAYS).truncatedTo(ChronoUnit.SECONDS);

  private Extracts() {}

  /**
   * Writes {@code header} and a line for each subscriber from 1 to {@code subscriberCount}, and
   * returns the file's path.
   */
  static String writeCsv(
      Path file, String header, int subscriberCount, IntFunction<String> lineFormatter)
      throws IOException {
    Stream<String> lines = IntStream.rangeClosed(1, subscriberCount).mapToObj(lineFormatter);
    return Files.write(file, Stream.concat(Stream.of(header), lines).toList()).toString();
  }

  static String formatCsvLine(int jobId, int subscriberId, Instant eventTime) {
    return "%d,1,1,%d,person-%d,%s".formatted(jobId, subscriberId, subscriberId, eventTime);
  }

  static String formatJsonEvent(int jobId, int subscriberId, Instant eventTime) {
    return """
    {"JobID": %d, "ListID": 1, "BatchID": 1, "SubscriberID": %d, \
    "SubscriberKey": "person-%d", "EventDate": "%s"}\
    """
        .formatted(jobId, subscriberId, subscriberId, eventTime);
  }
}
