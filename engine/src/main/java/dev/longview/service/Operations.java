package dev.longview.service;

import dev.longview.runtime.HistoryPresence;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import java.util.function.Function;

/** The steps that every operation of an application service shares. */
public final class Operations {
  private Operations() {}

  /**
   * Checks that the history meets {@code requirement}, and runs {@code work}. If {@code work} read
   * a damaged history, the first notice of the result says so. If {@code work} throws, its notices
   * go to the message listener.
   */
  public static <T> OperationResult<T> run(
      HistoryRuntime runtime, Requirement requirement, Function<ResultBuilder, T> work) {
    if (!runtime.isOpen()) {
      new HistoryPresence(runtime).check(requirement);
    }
    ResultBuilder result = new ResultBuilder();
    T value;
    try {
      value = HistoryRuntime.collectNotices(result::addNotice, () -> work.apply(result));
    } catch (RuntimeException e) {
      result.listNotices().forEach(notice -> runtime.printMessage(notice.formatMessage()));
      throw e;
    }
    runtime.findStaleReadWarning().ifPresent(result::addFirstNotice);
    return result.build(value);
  }
}
