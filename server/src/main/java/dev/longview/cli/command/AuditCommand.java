package dev.longview.cli.command;

import dev.longview.server.presenter.AdminPresenter;
import dev.longview.server.presenter.ErasurePresenter;
import dev.longview.service.output.Output;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "audit",
    description =
        "List who revealed secure columns, erased or exported people, confirmed a deletion or changed a stored setting.",
    footer = {"", "Example: longview audit --format csv --out audit.csv"})
final class AuditCommand extends AbstractCommand {
  @Option(
      names = "--subject",
      paramLabel = "KEY",
      description =
          "List only the erasures of the person with this key, email address or mobile number.")
  private @Nullable String subject;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    if (subject != null) {
      return present(
          getLongview().getErasureService().listErasures(subject),
          erasures -> ErasurePresenter.writeErasures(erasures, output));
    }
    return present(
        getLongview().getAdminService().listAuditEntries(),
        entries -> AdminPresenter.writeAuditEntries(entries, output));
  }
}
