package dev.longview.source.soap;

import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads all pages of a query, and retries retriable failures. */
final class Pager {
  /**
   * A lost page restarts the query, so a window with more than one page is limited to this length.
   */
  private static final Duration MAX_PAGED_WINDOW = Duration.ofDays(1);

  private static final Duration MIN_SPLIT_WINDOW = Duration.ofMinutes(1);

  interface PageConsumer {
    void accept(Page page) throws InterruptedException;
  }

  private final ZoneId zone;
  private final Backoff backoff;
  private final RetrieveCall call;
  private final ObjectDescriptions descriptions;

  Pager(SoapSettings settings) {
    zone = settings.zone();
    backoff = new Backoff(settings);
    call = new RetrieveCall(settings, backoff);
    descriptions = new ObjectDescriptions(call, backoff);
  }

  ObjectDescriptions getDescriptions() {
    return descriptions;
  }

  /**
   * Returns once every event of {@code query} has been passed to {@code pageConsumer} at least
   * once.
   */
  void readAllPages(Query query, PageConsumer pageConsumer) throws InterruptedException {
    readAllPages(query, pageConsumer, 0);
  }

  private void readAllPages(Query query, PageConsumer pageConsumer, int previousFailureCount)
      throws InterruptedException {
    try {
      paginate(query, pageConsumer, previousFailureCount);
    } catch (RetriableRequestException failure) {
      // Restart the query: the server holds the cursor, so a continuation request could skip the
      // lost page.
      backoff.backOffAfterFailure(failure, previousFailureCount + 1);
      for (Query subquery :
          failure.getKind() == RetriableRequestException.Kind.TIMED_OUT
              ? splitInHalf(query)
              : List.of(query)) {
        readAllPages(subquery, pageConsumer, previousFailureCount + 1);
      }
    }
  }

  private void paginate(Query query, PageConsumer pageConsumer, int previousFailureCount)
      throws RetriableRequestException, InterruptedException {
    ObjectType type = descriptions.selectRetrievable(ObjectType.of(query));
    RetrieveResponse response = fetchPage(type, query, null);
    if (response.hasMore()
        && query instanceof Query.Window window
        && window.getDuration().compareTo(MAX_PAGED_WINDOW) > 0) {
      for (Query day : window.split(MAX_PAGED_WINDOW)) {
        readAllPages(day, pageConsumer, previousFailureCount);
      }
      return;
    }
    ResultMapper mapper = new ResultMapper(type, zone);
    pageConsumer.accept(mapper.toPage(response));
    while (response.hasMore()) {
      response = fetchPage(type, query, response.requestId());
      pageConsumer.accept(mapper.toPage(response));
    }
  }

  /** Fetches one page, and retries failures that cannot have advanced the server's cursor. */
  private RetrieveResponse fetchPage(
      ObjectType type, Query query, @Nullable String continueRequestId)
      throws RetriableRequestException, InterruptedException {
    for (int failureCount = 1; ; failureCount++) {
      try {
        return call.retrieve(type, query, continueRequestId);
      } catch (RetriableRequestException failure) {
        if (failure.mayHaveLostPage()) {
          throw failure;
        }
        backoff.backOffAfterFailure(failure, failureCount);
      }
    }
  }

  /** Splits a window in half, because a query that timed out may be too large for the server. */
  private static List<? extends Query> splitInHalf(Query query) {
    if (query instanceof Query.Window window) {
      Duration half = Duration.ofSeconds((window.getDuration().toSeconds() + 1) / 2);
      if (half.compareTo(MIN_SPLIT_WINDOW) >= 0) {
        return window.split(half);
      }
    }
    return List.of(query);
  }
}
