package dev.longview.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.cli.output.Terminal;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OperationContext;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.server.presenter.FailurePresenter;
import dev.longview.server.remote.ConfigFile;
import dev.longview.server.remote.Invocation;
import dev.longview.server.remote.ServiceAddress;
import dev.longview.server.remote.ServiceClient;
import dev.longview.server.remote.ServiceFile;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The root command: defines the options that all commands share, and reports their failures. */
@Command(
    name = "longview",
    description = "Keeps Marketing Cloud's engagement history exactly once, and knows its gaps.",
    versionProvider = BuildVersion.class,
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "",
      "Exit status: 0 done; 1 failure; 2 wrong usage or refused input, nothing loaded;",
      "3 the history can't answer; 4 loaded, but some rows were rejected.",
      "",
      "Example: longview demo"
    })
public final class LongviewCommand {
  private static final Path DEFAULT_CONFIG = Path.of("longview.yaml");

  @Option(
      names = "--data",
      paramLabel = "DIR",
      scope = ScopeType.INHERIT,
      description = "The data directory. Default: ./longview-data")
  private Path dataPath = Path.of("longview-data");

  @Option(
      names = "--config",
      paramLabel = "FILE",
      scope = ScopeType.INHERIT,
      description = "The configuration. Default: ./longview.yaml, if it exists")
  private @Nullable Path config;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  @SuppressWarnings("UnusedVariable") // Picocli reads it.
  private boolean help;

  @Option(
      names = "--version",
      versionHelp = true,
      description = "Show the version, the commit and the storage format.")
  @SuppressWarnings("UnusedVariable") // Picocli reads it.
  private boolean version;

  private final Terminal terminal;
  private final InstantSource clock;
  private final ConfigFile serviceConfig;
  private volatile @Nullable HistoryRuntime runtime;

  private LongviewCommand(
      Terminal terminal,
      InstantSource clock,
      @Nullable HistoryRuntime runtime,
      ConfigFile serviceConfig) {
    this.serviceConfig = serviceConfig;
    this.terminal = terminal;
    this.clock = clock;
    this.runtime = runtime;
  }

  /** Runs a command on the history that its options specify, and returns its exit status. */
  public static int execute(Terminal terminal, InstantSource clock, String... arguments) {
    LongviewCommand root = new LongviewCommand(terminal, clock, null, ConfigFile.NONE);
    Thread shutdownHook = new Thread(root::close, "longview-stop");
    Runtime.getRuntime().addShutdownHook(shutdownHook);
    int exitStatus = root.parseAndRun(arguments);
    try {
      root.close();
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException alreadyStopping) {
      return exitStatus;
    } catch (RuntimeException e) {
      return exitStatus == ExitStatus.OK ? root.reportFailure(e) : exitStatus;
    }
    return exitStatus;
  }

  /** Runs a command on a history that is already open, and leaves it open. */
  public static int execute(Terminal terminal, HistoryRuntime openRuntime, String... arguments) {
    return execute(terminal, openRuntime, ConfigFile.NONE, arguments);
  }

  /** Runs a command in a service whose settings were read from {@code serviceConfig}. */
  static int execute(
      Terminal terminal,
      HistoryRuntime openRuntime,
      ConfigFile serviceConfig,
      String... arguments) {
    return new LongviewCommand(terminal, openRuntime.getClock(), openRuntime, serviceConfig)
        .parseAndRun(arguments);
  }

  Terminal getTerminal() {
    return terminal;
  }

  InstantSource getClock() {
    return clock;
  }

  HistoryRuntime getRuntime() {
    HistoryRuntime openRuntime = runtime;
    if (openRuntime == null) {
      if (Files.notExists(getDataDirectory())) {
        OutputGuard.checkNotNested(getDataDirectory());
      }
      openRuntime =
          new HistoryRuntime(getDataDirectory(), readSettings(), clock, terminal.err()::println);
      runtime = openRuntime;
    }
    return openRuntime;
  }

  /** Creates the guard that validates the output paths of commands on this history. */
  OutputGuard createOutputGuard() {
    List<Path> protectedFiles = new ArrayList<>(List.of(getConfigLocation()));
    getRuntime().getConfiguredSettings().keyring().ifPresent(protectedFiles::add);
    if (!serviceConfig.equals(ConfigFile.NONE)) {
      protectedFiles.add(Path.of(serviceConfig.path()));
    }
    return new OutputGuard(getRuntime().getDataDirectory().getRoot(), protectedFiles);
  }

  Path getDataDirectory() {
    return terminal.resolve(dataPath).normalize();
  }

  ConfigFile getConfigFile() {
    return findConfigPath().map(ConfigFile::of).orElse(ConfigFile.NONE);
  }

  /** Returns the path of the configuration file, whether or not it exists. */
  Path getConfigLocation() {
    return terminal.resolve(config == null ? DEFAULT_CONFIG : config);
  }

  private RuntimeSettings readSettings() {
    return findConfigPath()
        .map(file -> RuntimeSettings.read(file, terminal.environment()))
        .orElseGet(RuntimeSettings::defaults);
  }

  private Optional<Path> findConfigPath() {
    Path file = getConfigLocation();
    return config == null && !Files.exists(file) ? Optional.empty() : Optional.of(file);
  }

  private int runLocallyOrInService(CommandLine.ParseResult parsed) {
    List<CommandLine> commands = parsed.asCommandLineList();
    Object command = commands.getLast().getCommand();
    if (runtime == null
        && command instanceof AbstractCommand subcommand
        && !parsed.isVersionHelpRequested()
        && commands.stream().noneMatch(CommandLine::isUsageHelpRequested)) {
      try {
        Optional<ServiceAddress> service =
            subcommand.runsInService() ? ServiceFile.find(getDataDirectory()) : Optional.empty();
        if (service.isPresent()) {
          return runInService(service.get(), parsed.originalArgs());
        }

      } catch (RuntimeException e) {
        return reportFailure(e);
      }
    }
    String name = commands.getLast().getCommandSpec().qualifiedName();
    return new OperationContext(name, terminal.err()::println)
        .call(() -> new CommandLine.RunLast().execute(parsed));
  }

  private int runInService(ServiceAddress service, List<String> arguments) {
    getConfigFile().checkSameAs(service.config());
    Invocation invocation =
        new Invocation(
            arguments.stream().map(ServiceClient::resolveDescriptorPath).toList(),
            terminal.workingDirectory(),
            terminal.environment(),
            terminal.interactive(),
            terminal.user());
    return new ServiceClient(service)
        .run(invocation, terminal.in(), terminal.out(), terminal.err());
  }

  private int parseAndRun(String... arguments) {
    try {
      return Subcommands.registerSubcommands(new CommandLine(this), List.of(arguments))
          .setOut(new PrintWriter(terminal.out(), true, UTF_8))
          .setErr(new PrintWriter(terminal.err(), true, UTF_8))
          .setCaseInsensitiveEnumValuesAllowed(true)
          // A SubscriberKey may start with @, and must not be expanded as an argument file.
          .setExpandAtFiles(false)
          .setExecutionStrategy(this::runLocallyOrInService)
          .setParameterExceptionHandler((e, _) -> reportUsageError(e))
          .setExecutionExceptionHandler((e, command, parsed) -> reportFailure(e))
          .execute(arguments);
    } finally {
      terminal.out().flush();
    }
  }

  private int reportUsageError(CommandLine.ParameterException usageError) {
    CommandLine command = usageError.getCommandLine();
    if (command.getParent() == null
        && String.valueOf(usageError.getMessage()).startsWith("Missing required subcommand")) {
      command.usage(command.getErr());
    } else {
      printError(usageError.getMessage());
      CommandLine.UnmatchedArgumentException.printSuggestions(usageError, command.getErr());
      terminal.err().println("See `" + command.getCommandSpec().qualifiedName() + " --help`.");
    }
    return CommandLine.ExitCode.USAGE;
  }

  private int reportFailure(Exception failure) {
    terminal.out().flush();
    HistoryRuntime openRuntime = runtime;
    Optional<String> message =
        FailurePresenter.formatMessage(
            failure, openRuntime == null ? null : openRuntime.getDataDirectory());
    if (message.isPresent()) {
      printError(message.get());
    } else {
      terminal
          .err()
          .println("Internal error in Longview. Please report it, with this stack trace:");
      failure.printStackTrace(terminal.err());
    }
    return ExitStatus.of(failure);
  }

  /**
   * Prints {@code message} to standard error. It may quote file content or a file name, so it is
   * sanitized to prevent terminal escape injection.
   */
  private void printError(@Nullable String message) {
    terminal.err().println(TerminalEscaper.escapeLines(String.valueOf(message)));
  }

  private void close() {
    HistoryRuntime openRuntime = runtime;
    if (openRuntime != null) {
      openRuntime.close();
    }
  }
}
