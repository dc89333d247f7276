package dev.longview.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.cli.output.Terminal;
import dev.longview.demo.Demo;
import dev.longview.runtime.OutputGuard;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.server.remote.ConfigFile;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description =
        "Run the main workflow on synthetic data, with explanations. Your history is not modified.",
    footer = {"", "Example: longview demo --keep demo && longview --data demo/history status"})
final class DemoCommand extends AbstractCommand {
  @Option(
      names = "--keep",
      paramLabel = "DIR",
      description = "Leave the demo's extracts and history in this new directory, to explore.")
  private @Nullable Path outputDirectory;

  @Option(
      names = "--serve",
      description = "Then serve the page on the demo's history, until Ctrl-C.")
  private boolean serve;

  @Mixin private ServeOptions serveOptions;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    OutputGuard guard =
        new OutputGuard(
            getRootCommand().getDataDirectory(), List.of(getRootCommand().getConfigLocation()));
    try (Demo demo =
        outputDirectory == null
            ? Demo.createTemporary(getRootCommand().getClock())
            : Demo.createInDirectory(
                guard.checkPath(getTerminal().resolve(outputDirectory)),
                getRootCommand().getClock())) {
      demo.runScenario(getTerminal().out(), arguments -> runCommand(demo, arguments));
      if (serve) {
        getTerminal().out().println();
        getTerminal().out().flush();
        serveOptions.serve(demo.getRuntime(), getTerminal(), ConfigFile.NONE, List.of());
      }
    }
    return ExitStatus.OK;
  }

  private Demo.CommandResult runCommand(Demo demo, String... arguments) {
    ByteArrayOutputStream capturedOutput = new ByteArrayOutputStream();
    PrintStream combinedStream = new PrintStream(capturedOutput, true, UTF_8);
    Terminal capturingTerminal =
        new Terminal(
            InputStream.nullInputStream(),
            combinedStream,
            combinedStream,
            demo.getExtractsDirectory(),
            Map.of(),
            false,
            getTerminal().user());
    int exitStatus = LongviewCommand.execute(capturingTerminal, demo.getRuntime(), arguments);
    return new Demo.CommandResult(exitStatus, capturedOutput.toString(UTF_8));
  }
}
