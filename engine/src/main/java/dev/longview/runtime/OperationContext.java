package dev.longview.runtime;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The command or scheduled task that the current thread runs. The service runs many concurrently on
 * one {@link HistoryRuntime}, each with its own standard error.
 *
 * @param name shown to other operations that wait for this one
 * @param messages receives the messages that report what this operation is waiting for
 */
public record OperationContext(String name, Consumer<String> messages) {
  private static final Logger LOG = LoggerFactory.getLogger(OperationContext.class);
  private static final ScopedValue<OperationContext> CURRENT = ScopedValue.newInstance();

  /** Outside {@link #call}, returns a context that has the thread's name and logs its messages. */
  public static OperationContext getCurrent() {
    return CURRENT.orElse(new OperationContext(Thread.currentThread().getName(), LOG::warn));
  }

  /** Runs {@code work} on this thread, with this context as the current one. */
  public <T> T call(Supplier<T> work) {
    return ScopedValue.where(CURRENT, this).call(work::get);
  }
}
