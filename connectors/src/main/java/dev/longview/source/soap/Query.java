package dev.longview.source.soap;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Retrieve query, whose result may span many pages. */
public sealed interface Query {
  /** Whether {@code subscriberKey} can be in a filter. XML has no form for some characters. */
  static boolean isValidKey(String subscriberKey) {
    return subscriberKey.chars().allMatch(character -> character >= ' ' && character < 0xFFFE);
  }

  /** Whether the query reads the configured business units, and not only the token's unit. */
  default boolean spansUnits() {
    return true;
  }

  /** Returns the keys in the query's filter, which an error message must not quote. */
  default List<String> subscriberKeys() {
    return List.of();
  }

  /** The events dated from {@code from}, inclusive, to {@code to}, exclusive. */
  record Window(EventType type, Instant from, Instant to) implements Query {
    public Duration getDuration() {
      return Duration.between(from, to);
    }

    /** Splits this window into consecutive windows of at most {@code maxLength}. */
    public List<Window> split(Duration maxLength) {
      List<Window> windows = new ArrayList<>();
      for (Instant start = from; start.isBefore(to); start = start.plus(maxLength)) {
        Instant end = start.plus(maxLength);
        windows.add(new Window(type, start, end.isBefore(to) ? end : to));
      }
      return windows;
    }
  }

  /** One job's sent events for {@code subscriberKeys}, regardless of date. */
  record Sends(long jobId, List<String> subscriberKeys) implements Query {

    @Override
    public String toString() {
      return "Sends[job " + jobId + ", " + subscriberKeys.size() + " subscribers]";
    }
  }

  /** The jobs whose {@code date} is from {@code from}, inclusive, to {@code to}, exclusive. */
  record Jobs(JobDate date, Instant from, Instant to) implements Query {}

  /** Every subscriber, with its status in the token's business unit. */
  record Subscribers() implements Query {
    /** All units share one list of subscribers, and each requested unit would repeat it. */
    @Override
    public boolean spansUnits() {
      return false;
    }
  }

  /** Like {@link Subscribers}, for only {@code subscriberKeys}. */
  record SubscribersByKey(List<String> subscriberKeys) implements Query {
    @Override
    public boolean spansUnits() {
      return false;
    }

    @Override
    public String toString() {
      return "SubscribersByKey[" + subscriberKeys.size() + " subscribers]";
    }
  }

  /**
   * The status changes in the token's unit from {@code from}, inclusive, to {@code to}, exclusive.
   */
  record StatusChanges(Instant from, Instant to) implements Query {
    @Override
    public boolean spansUnits() {
      return false;
    }
  }

  /** Every list, as a row of {@code list_subscribers} with only its ListID and ListName. */
  record Lists(boolean spansUnits) implements Query {}

  /**
   * The members of {@code listIds}.
   *
   * @param change null for all members
   */
  record ListMembers(List<Long> listIds, boolean spansUnits, @Nullable MemberChange change)
      implements Query {}

  /**
   * Selects the list members whose {@code date} is from {@code from}, inclusive, to {@code to},
   * exclusive.
   */
  record MemberChange(MemberDate date, Instant from, Instant to) {}

  /** The dates by which list members can be selected. A new member may have no ModifiedDate. */
  enum MemberDate {
    CREATED("CreatedDate"),
    MODIFIED("ModifiedDate");

    private final String apiName;

    MemberDate(String apiName) {
      this.apiName = apiName;
    }

    String getApiName() {
      return apiName;
    }
  }

  /** The dates by which jobs can be selected. */
  enum JobDate {
    SCHEDULED("SendDate"),
    MODIFIED("ModifiedDate");

    private final String apiName;

    JobDate(String apiName) {
      this.apiName = apiName;
    }

    String getApiName() {
      return apiName;
    }
  }
}
