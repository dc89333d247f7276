package dev.longview.cli.command;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.OutputGuard;
import dev.longview.server.presenter.ExitStatus;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
    name = "init",
    description = "Write a short longview.yaml to start from.",
    footer = {"", "Example: longview init"})
final class InitCommand extends AbstractCommand {
  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    Path file = getRootCommand().getConfigLocation();
    if (Files.exists(file)) {
      throw new InvalidInputException(file + " exists already, and was left as it is.");
    }
    new OutputGuard(getRootCommand().getDataDirectory(), List.of()).checkPath(file);
    try (InputStream template = InitCommand.class.getResourceAsStream("longview.yaml")) {
      Files.copy(requireNonNull(template), file);
    } catch (IOException e) {
      throw new LongviewException("Can't write " + file + ": " + e, e);
    }
    getTerminal()
        .err()
        .println(
            "Wrote "
                + file
                + ". It proposes to keep rows for 24 months: check that first, and point backup.directory at another disk.");
    return ExitStatus.OK;
  }
}
