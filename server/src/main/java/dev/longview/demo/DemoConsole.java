package dev.longview.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.text.TextWrapper;
import dev.longview.config.Settings;
import dev.longview.readmodel.Rows;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;

/** Formats the demo's output, and echoes and runs its commands. */
final class DemoConsole {
  private static final String INDENT = "    ";

  private final PrintStream out;
  private final Demo.CommandRunner commandRunner;

  DemoConsole(PrintStream out, Demo.CommandRunner commandRunner) {
    this.out = out;
    this.commandRunner = commandRunner;
  }

  void printHeading(String title) {
    printLine("\n" + title + "\n" + "=".repeat(title.length()));
  }

  void printParagraph(String paragraph) {
    printLine("\n" + TextWrapper.wrap("", paragraph));
  }

  /** Echoes and runs {@code command}. Returns its output, for the caller to print or summarize. */
  String runCommand(int expectedStatus, String command) {
    printLine("\n  $ longview " + command);
    Demo.CommandResult result = commandRunner.run(command.split(" "));
    if (result.exitStatus() != expectedStatus) {
      throw new LongviewException(
          "The demo expected exit status %d and got %d:%n%s"
              .formatted(expectedStatus, result.exitStatus(), result.output()));
    }
    return result.output();
  }

  /** Prints {@code text} indented, as the output of the last command. */
  void printOutput(String text) {
    text.lines().forEach(line -> printLine((INDENT + line).stripTrailing()));
  }

  void printTable(Rows rows) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    Output.to(text, Format.TABLE, Settings.DEFAULT_ZONE, Output.FormulaEscaping.EXACT, true)
        .write(rows);
    printOutput("\n" + text.toString(UTF_8));
  }

  void printSuggestion(String command, String purpose) {
    printLine("  %-26s  # %s".formatted(command, purpose));
  }

  private void printLine(String text) {
    out.println(text);
    out.flush();
  }
}
