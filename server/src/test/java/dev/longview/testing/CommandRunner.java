package dev.longview.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.cli.command.LongviewCommand;
import dev.longview.cli.output.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Map;

/**
 * Runs commands as the launcher does: each command opens and closes the history that its arguments
 * specify.
 */
public record CommandRunner(Path workingDirectory, InstantSource clock) {
  public CommandRunner(Path workingDirectory) {
    this(workingDirectory, InstantSource.system());
  }

  public TestHistory.Result run(String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            InputStream.nullInputStream(),
            new PrintStream(out, false, UTF_8),
            new PrintStream(err, true, UTF_8),
            workingDirectory,
            Map.of(),
            false,
            "tester");
    int status = LongviewCommand.execute(terminal, clock, arguments);
    return new TestHistory.Result(status, out.toString(UTF_8), err.toString(UTF_8));
  }
}
