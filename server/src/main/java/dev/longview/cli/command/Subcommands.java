package dev.longview.cli.command;

import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;

/** The list of all subcommands. */
final class Subcommands {
  /** In the order that --help lists them. */
  private static final List<Class<?>> ALL =
      List.of(
          DemoCommand.class,
          InitCommand.class,
          DataViewsCommand.class,
          LoadCommand.class,
          PullCommand.class,
          RunCommand.class,
          StatusCommand.class,
          CoverageCommand.class,
          InactiveCommand.class,
          SubscriberCommand.class,
          SqlCommand.class,
          RefreshCommand.class,
          ExportCommand.class,
          LoadsCommand.class,
          RejectsCommand.class,
          VersionsCommand.class,
          PinCommand.class,
          DeltaCommand.class,
          ChangesCommand.class,
          AckCommand.class,
          CursorsCommand.class,
          DeliverCommand.class,
          DestinationsCommand.class,
          UndoCommand.class,
          TruncateCommand.class,
          RetentionCommand.class,
          PurgeCommand.class,
          EraseCommand.class,
          ExportSubjectCommand.class,
          AuditCommand.class,
          KeysCommand.class,
          ClientConfigCommand.class,
          SinkCommand.class,
          SinksCommand.class,
          ConnectCommand.class,
          PageCommand.class,
          TokenCommand.class,
          BackupCommand.class,
          RestoreCommand.class,
          VerifyCommand.class,
          RepairCommand.class,
          RebuildCommand.class,
          CompletionCommand.class);

  private Subcommands() {}

  /**
   * Registers only the invoked subcommand, if {@code arguments} identify it. Constructing all
   * subcommands takes a fifth of a short command's run time.
   */
  static CommandLine registerSubcommands(CommandLine root, List<String> arguments) {
    if (arguments.equals(List.of("--version"))) {
      return root;
    }
    int index = 0;
    while (index < arguments.size() && arguments.get(index).matches("--(data|config)(=.*)?")) {
      index += arguments.get(index).contains("=") ? 1 : 2;
    }
    String commandName = index < arguments.size() ? arguments.get(index) : "";
    boolean isCompletion = arguments.contains(CompletionCommand.NAME);
    for (Class<?> command : ALL) {
      if (!isCompletion && getCommandAnnotation(command).name().equals(commandName)) {
        return root.addSubcommand(command);
      }
    }
    for (Class<?> command : ALL) {
      Command annotation = getCommandAnnotation(command);
      root.addSubcommand(
          isCompletion || arguments.contains(annotation.name())
              ? command
              : createStubSpec(annotation));
    }
    return root;
  }

  private static Command getCommandAnnotation(Class<?> command) {
    return command.getAnnotation(Command.class);
  }

  /**
   * Creates a spec with only the name and description, which suffices for the list in --help and
   * for "Did you mean".
   */
  private static CommandSpec createStubSpec(Command annotation) {
    CommandSpec spec = CommandSpec.create().name(annotation.name());
    spec.usageMessage().description(annotation.description());
    return spec;
  }
}
