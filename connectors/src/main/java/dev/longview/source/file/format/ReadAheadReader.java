package dev.longview.source.file.format;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Iterates over a splitter's records. A background thread parses up to {@link #PAGE_COUNT} pages
 * ahead of the caller.
 */
final class ReadAheadReader implements Closeable {
  private static final int PAGE_COUNT = 8;

  private final Splitter splitter;
  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("longview-read-ahead").factory());
  private final Queue<Future<CellPage>> pendingPages = new ArrayDeque<>();
  private final Cells cells = new Cells();
  private CellPage page = new CellPage();
  private int nextRecordIndex;
  private boolean endOfInput;

  ReadAheadReader(Splitter splitter) {
    this.splitter = splitter;
    for (int pageIndex = 1; pageIndex < PAGE_COUNT; pageIndex++) {
      scheduleFill(new CellPage());
    }
  }

  Cells getCells() {
    return cells;
  }

  /** Advances to the next non-blank record. */
  boolean next() throws IOException {
    if (nextRecordIndex == page.getRecordCount() && !endOfInput) {
      scheduleFill(page);
      page = awaitPage(pendingPages.remove());
      nextRecordIndex = 0;
      endOfInput = page.getRecordCount() == 0;
    }
    if (!endOfInput) {
      cells.moveToRecord(page, nextRecordIndex++);
    }
    return !endOfInput;
  }

  private void scheduleFill(CellPage reusablePage) {
    pendingPages.add(executor.submit(() -> splitter.fillPage(reusablePage)));
  }

  private static CellPage awaitPage(Future<CellPage> future) throws IOException {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Override
  public void close() throws IOException {
    pendingPages.forEach(pendingPage -> pendingPage.cancel(false));
    executor.shutdown();
    splitter.close();
  }
}
