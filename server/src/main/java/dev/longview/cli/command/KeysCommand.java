package dev.longview.cli.command;

import dev.longview.service.admin.AdminService;
import java.io.PrintStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "keys",
    description = "Create or rotate the keyring of the secure columns.",
    footer = {"", "Example: longview keys rotate"})
final class KeysCommand extends AbstractCommand {
  enum KeyAction {
    CREATE,
    ROTATE
  }

  @Parameters(
      paramLabel = "create|rotate",
      description =
          "create makes the first keyring. rotate adds a key, and encrypts all rows under it.")
  private KeyAction action;

  @Override
  public Integer call() {
    AdminService service = getLongview().getAdminService();
    PrintStream out = getTerminal().out();
    return switch (action) {
      case CREATE ->
          present(
              service.createKeyring(),
              keyring ->
                  out.printf(
                      "%s is this history's keyring, %s.%n",
                      keyring.file(), keyring.fingerprint()));
      case ROTATE ->
          present(
              withProgress(progress -> service.rotateKey(getTerminal().user(), progress)),
              rotation ->
                  out.printf(
                      "Encrypted %,d rows under a new key, as version %d.%n",
                      rotation.reencryptedRows(), rotation.version()));
    };
  }
}
