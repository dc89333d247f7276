package dev.longview.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.cli.command.LongviewCommand;
import dev.longview.cli.output.Terminal;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Locale;
import picocli.CommandLine;

/** The entry point. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    run(InstantSource.system(), arguments);
  }

  /** Runs a command on the standard streams, and exits the process with its exit status. */
  public static void run(InstantSource clock, String... arguments) {
    // Numbers are formatted into SQL and messages, where locale-specific digits and separators
    // would be wrong.
    Locale.setDefault(Locale.US);
    // Picocli would otherwise open every jar in search of Groovy.
    System.setProperty("picocli.disable.closures", "true");
    PrintStream out =
        new PrintStream(
            new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16),
            false,
            UTF_8);
    PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    Terminal terminal =
        new Terminal(
            System.in,
            out,
            err,
            Path.of("").toAbsolutePath(),
            System.getenv(),
            // Java can't detect whether standard error is a terminal, so the launcher sets this
            // property.
            Boolean.getBoolean("longview.interactive"),
            System.getProperty("user.name"));
    int exitStatus = CommandLine.ExitCode.SOFTWARE;
    try {
      exitStatus = LongviewCommand.execute(terminal, clock, arguments);
    } catch (Error e) {
      // An uncaught Error would end only this thread, and the broker's threads would keep the data
      // directory locked.
      e.printStackTrace(err);
    }
    System.exit(exitStatus);
  }
}
