package dev.longview.testing;

import dev.longview.config.Settings;
import java.time.LocalDate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Synthetic data view exports in CSV. */
public final class Exports {
  public static final String HEADER = "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate\n";

  private Exports() {}

  /**
   * Returns one CSV line for each subscriber id from 1 to {@code subscriberCount}, dated 09:00 on
   * {@code day}.
   */
  public static String formatLines(long jobId, int subscriberCount, LocalDate day) {
    return IntStream.rangeClosed(1, subscriberCount)
        .mapToObj(id -> "%d,12,1,%d,m-%d,%s 09:00:00\n".formatted(jobId, id, id, day))
        .collect(Collectors.joining());
  }

  public static String of(long jobId, int subscriberCount) {
    return HEADER + formatLines(jobId, subscriberCount, getToday().minusDays(1));
  }

  public static LocalDate getToday() {
    return LocalDate.now(Settings.DEFAULT_ZONE);
  }
}
