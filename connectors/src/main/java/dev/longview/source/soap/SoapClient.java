package dev.longview.source.soap;

import dev.longview.common.errors.LongviewException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Runs queries against Marketing Cloud concurrently, and delivers their pages on the calling
 * thread. It buffers only a few pages per in-flight request, regardless of the size of the results.
 */
public final class SoapClient {
  private final Pager pager;
  private final int maxConcurrentRequests;

  public SoapClient(SoapSettings settings) {
    pager = new Pager(settings);
    maxConcurrentRequests = settings.maxConcurrentRequests();
  }

  /**
   * Reads all pages of every query. Queries start in order, and their pages arrive interleaved. A
   * query restarts after a lost page, so an event can arrive twice. The callbacks may call this
   * method again; the limit on concurrent requests applies across all calls.
   *
   * @param onQueryComplete called with a query after all its pages have been passed to {@code
   *     pageConsumer}
   * @throws RetrieveException at the first failure that is not retriable or that exhausts the
   *     retries
   */
  public <Q extends Query> void retrieve(
      List<Q> queries, Consumer<Page> pageConsumer, Consumer<Q> onQueryComplete) {
    BlockingQueue<Runnable> callbackQueue = new ArrayBlockingQueue<>(maxConcurrentRequests);
    AtomicInteger pendingQueryCount = new AtomicInteger(queries.size());
    ExecutorService readers =
        Executors.newFixedThreadPool(maxConcurrentRequests, SoapClient::createReaderThread);
    try {
      for (Q query : queries) {
        Runnable completionCallback =
            () -> {
              pendingQueryCount.decrementAndGet();
              onQueryComplete.accept(query);
            };
        readers.execute(() -> readQuery(query, pageConsumer, completionCallback, callbackQueue));
      }
      while (pendingQueryCount.get() > 0) {
        callbackQueue.take().run();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("The pull was stopped. The next one resumes it.", e);
    } finally {
      readers.shutdownNow();
    }
  }

  /**
   * Returns the properties that the queries so far did not request, because the API describes them
   * as not retrievable, by the name of their object type.
   */
  public Map<String, List<String>> listOmittedProperties() {
    Map<String, List<String>> namesByType = new TreeMap<>();
    pager
        .getDescriptions()
        .getOmittedProperties()
        .forEach((type, properties) ->
            namesByType.put(type, properties.stream().map(Property::getApiName).toList()));
    return namesByType;
  }

  /** False once the API has described a sent event's ListID or SubscriberID as not retrievable. */
  public boolean hasRecipientIds() {
    return Collections.disjoint(
        pager
            .getDescriptions()
            .getOmittedProperties()
            .getOrDefault(EventType.SENT.getObjectType().name(), List.of()),
        List.of(Property.LIST, Property.SUBSCRIBER));
  }

  private void readQuery(
      Query query,
      Consumer<Page> pageConsumer,
      Runnable completionCallback,
      BlockingQueue<Runnable> callbackQueue) {
    try {
      try {
        pager.readAllPages(query, page -> callbackQueue.put(() -> pageConsumer.accept(page)));
        callbackQueue.put(completionCallback);
      } catch (RuntimeException | Error failure) {
        callbackQueue.put(() -> {
          if (failure instanceof LongviewException cause && !(cause instanceof RetrieveException)) {
            throw new RetrieveException(cause);
          }
          throw failure;
        });
      }
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Creates a daemon thread, because a thread that is blocked on a response can't be interrupted.
   */
  private static Thread createReaderThread(Runnable task) {
    return Thread.ofPlatform().daemon().name("soap-reader").unstarted(task);
  }
}
