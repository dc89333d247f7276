package dev.longview.cli.command;

import dev.longview.cli.output.ProgressBar;
import dev.longview.cli.output.Terminal;
import dev.longview.common.Notice;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.engine.Longview;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** The base class of every command. {@link #call} returns the exit status. */
abstract class AbstractCommand implements Callable<Integer> {

  @Spec private CommandSpec spec;

  /**
   * Returns the runtime of the history that {@code --data} and {@code --config} specify. It is
   * closed after the command.
   */
  final HistoryRuntime getRuntime() {
    return getRootCommand().getRuntime();
  }

  /** The application services of that history. */
  final Longview getLongview() {
    return new Longview(getRuntime());
  }

  /**
   * Passes the value of {@code result} to {@code presenter}, prints its notices to standard error,
   * and returns its exit status.
   */
  final <T> int present(OperationResult<T> result, Consumer<T> presenter) {
    try {
      presenter.accept(result.value());
    } finally {
      getTerminal().out().flush();
      for (Notice notice : result.notices()) {
        getTerminal().err().println(TerminalEscaper.escapeLines(notice.formatMessage()));
      }
    }
    return ExitStatus.of(result);
  }

  /**
   * Whether this command is forwarded to the running service, if one has locked the data directory.
   */
  boolean runsInService() {
    return true;
  }

  final Terminal getTerminal() {
    return getRootCommand().getTerminal();
  }

  /** Runs {@code work}, with a progress bar if the terminal is interactive. */
  final <T> T withProgress(Function<Progress, T> work) {
    return withProgress(Progress.NONE, work);
  }

  final <T> T withProgress(Progress nonInteractiveProgress, Function<Progress, T> work) {
    if (!getTerminal().interactive()) {
      return work.apply(nonInteractiveProgress);
    }
    try (ProgressBar bar = new ProgressBar(getTerminal().err())) {
      return work.apply(bar);
    }
  }

  final LongviewCommand getRootCommand() {
    return (LongviewCommand) spec.root().userObject();
  }
}
