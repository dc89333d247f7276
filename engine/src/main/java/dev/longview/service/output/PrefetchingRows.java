package dev.longview.service.output;

import dev.longview.common.errors.Futures;
import dev.longview.readmodel.Rows;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Prefetches the next page of rows on a second thread, because fetching a page takes about as long
 * as writing it.
 */
final class PrefetchingRows implements Rows, AutoCloseable {
  /** The number of rows in one DuckDB data chunk. */
  private static final int PAGE_ROWS = 2048;

  private final Rows source;
  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("longview-rows-ahead").factory());
  private Iterator<@Nullable Object[]> page;
  private @Nullable CompletableFuture<List<@Nullable Object[]>> nextPage;

  PrefetchingRows(Rows source) {
    this.source = source;
    page = startPage(fetchPage());
  }

  @Override
  public List<Field> getFields() {
    return source.getFields();
  }

  @Override
  public boolean next(@Nullable Object[] values) {
    if (!page.hasNext() && nextPage != null) {
      page = startPage(Futures.join(nextPage));
    }
    if (!page.hasNext()) {
      return false;
    }
    System.arraycopy(page.next(), 0, values, 0, values.length);
    return true;
  }

  private Iterator<@Nullable Object[]> startPage(List<@Nullable Object[]> rows) {
    nextPage =
        rows.size() < PAGE_ROWS ? null : CompletableFuture.supplyAsync(this::fetchPage, executor);
    return rows.iterator();
  }

  private List<@Nullable Object[]> fetchPage() {
    List<@Nullable Object[]> rows = new ArrayList<>();
    while (rows.size() < PAGE_ROWS) {
      @Nullable Object[] row = new Object[source.getFields().size()];
      if (!source.next(row)) {
        break;
      }
      rows.add(row);
    }
    return rows;
  }

  /** Blocks until the prefetch thread no longer uses {@code source}. */
  @Override
  public void close() {
    executor.close();
  }
}
