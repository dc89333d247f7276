package dev.longview.cli.command;

import dev.longview.cli.output.ErasurePrinter;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.erasure.ErasureOptions;
import dev.longview.service.erasure.ErasurePreview;
import dev.longview.service.erasure.ErasureReceipt;
import dev.longview.service.erasure.ErasureService;
import dev.longview.service.erasure.KeyList;
import dev.longview.service.output.Output;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "erase",
    description =
        "Erase people from every table, version and dead letter, and block their future rows.",
    footer = {"", "Example: longview erase m-501 --reference DSR-17 --format json > receipt.json"})
final class EraseCommand extends AbstractCommand {
  @Parameters(
      paramLabel = "KEY",
      description =
          "A SubscriberKey, an email address, a mobile number, or a value of a table's subject.")
  private List<String> keys = new ArrayList<>();

  @Option(
      names = "--file",
      paramLabel = "FILE",
      description =
          "Keys, one on each line or in a CSV column with a header; - for standard input.")
  private @Nullable Path file;

  @Option(
      names = "--dry-run",
      description = "Show whom and what it would erase, and erase nothing.")
  private boolean dryRun;

  @Option(
      names = "--reference",
      paramLabel = "TEXT",
      description = "The case or ticket, for the receipt and the audit log.")
  private @Nullable String reference;

  @Option(
      names = "--include-shared",
      description =
          "Also erase rows without a key whose SubscriberID or address another key has too.")
  private boolean includesShared;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    List<String> allKeys = new ArrayList<>(keys);
    if (file != null) {
      allKeys.addAll(readKeys(file));
    }
    ErasureOptions options = new ErasureOptions(reference, includesShared);
    ErasureService service = getLongview().getErasureService();
    if (dryRun) {
      return present(
          service.previewErasure(allKeys, options), preview -> writePreview(preview, output));
    }
    return present(
        withProgress(progress -> service.erase(allKeys, options, getTerminal().user(), progress)),
        receipt -> writeReceipt(receipt, output));
  }

  private void writePreview(ErasurePreview preview, Output output) {
    if (output.isHumanReadable()) {
      ErasurePrinter.printPreview(preview, getTerminal().out());
    } else {
      output.writeObject(preview);
    }
    printKeys(preview.unmatchedKeys(), preview.relatedKeys());
  }

  private void writeReceipt(ErasureReceipt receipt, Output output) {
    if (output.isHumanReadable()) {
      ErasurePrinter.printReceipt(receipt, output.getValueFormatter(), getTerminal().out());
    } else {
      output.writeObject(receipt.withoutKeys());
    }
    printKeys(receipt.unmatchedKeys(), receipt.relatedKeys());
  }

  private void printKeys(@Nullable List<String> unmatchedKeys, @Nullable List<String> relatedKeys) {
    getTerminal().out().flush();
    ErasurePrinter.printKeys(unmatchedKeys, relatedKeys, getTerminal().err());
  }

  private List<String> readKeys(Path path) {
    if (path.toString().equals("-")) {
      return KeyList.read("standard input", getTerminal().in());
    }
    try (InputStream content = Files.newInputStream(getTerminal().resolve(path))) {
      return KeyList.read(path.toString(), content);
    } catch (IOException e) {
      throw new InvalidInputException("Can't read " + path + ". Nothing was erased.", e);
    }
  }
}
