package dev.longview.cli.command;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.ServiceLock;
import dev.longview.runtime.config.FileSource;
import dev.longview.server.presenter.ExitStatus;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description = {
      "Run continuously: ingest live events, files and pulls, and serve the page and the API.",
      "While it runs, the other commands work through it. Stop it with Ctrl-C or SIGTERM."
    },
    sortOptions = false,
    footer = {"", "Example: longview run --watch incoming --port 8080"})
final class RunCommand extends AbstractCommand {
  @Option(
      names = "--watch",
      paramLabel = "DIR",
      description =
          "Load each file in this directory, once it has stopped growing. Repeat it for more.")
  private List<Path> watchDirectories = List.of();

  @Option(
      names = "--pattern",
      paramLabel = "GLOB",
      description = "Load only the watched files that match, such as 'Tracking_*.zip'.")
  private @Nullable String pattern;

  @Mixin private ServeOptions serveOptions;
  @Mixin private ReadingOptions readingOptions;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    if (ServiceLock.isHeld(getRootCommand().getDataDirectory())) {
      throw new InvalidInputException(
          "Another `longview run` holds %s. Stop it, or give this one its own --data."
              .formatted(getRootCommand().getDataDirectory()));
    }
    List<FileSource> watchedSources =
        watchDirectories.stream()
            .map(directory -> getTerminal().resolve(directory).normalize())
            .distinct()
            .map(directory -> new FileSource(directory, pattern, readingOptions.toOptions()))
            .toList();
    serveOptions.serve(
        getRuntime(), getTerminal(), getRootCommand().getConfigFile(), watchedSources);
    return ExitStatus.OK;
  }
}
