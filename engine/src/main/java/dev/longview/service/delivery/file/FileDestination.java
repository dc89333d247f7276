package dev.longview.service.delivery.file;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.DirectoryTarget;
import dev.longview.runtime.config.FileLayout;
import dev.longview.runtime.config.SftpTarget;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.delivery.ConfirmationRequiredException;
import dev.longview.service.delivery.Delivery;
import dev.longview.service.delivery.Destination;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.source.sftp.SftpUploader;
import dev.longview.storage.metadata.RetainedVersions;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A destination that receives files. They are written to the scratch directory first, so that no
 * snapshot stays open during an upload. A retry of the same version writes the same names.
 */
public final class FileDestination implements Destination {
  /** Copies complete files to the destination in order, and returns when they are stored. */
  private interface Publisher {
    void publishFiles(List<Path> files);
  }

  private final FileLayout layout;
  private final Publisher publisher;
  private final boolean writesManifest;

  private FileDestination(FileLayout layout, Publisher publisher, boolean writesManifest) {
    this.layout = layout;
    this.publisher = publisher;
    this.writesManifest = writesManifest;
  }

  public static FileDestination createDirectory(
      String name, DirectoryTarget target, OutputGuard guard) {
    DirectoryPublisher publisher = new DirectoryPublisher(guard.checkPath(target.path()), name);
    return new FileDestination(target.layout(), publisher::publishFiles, true);
  }

  /**
   * A server that receives whole tables gets no manifest, since any upload can start a File Drop.
   */
  public static FileDestination createSftp(SftpTarget target) {
    return new FileDestination(
        target.layout(),
        new SftpUploader(target.server(), target.directory())::uploadFiles,
        target.layout().contents() == FileLayout.Contents.CHANGES);
  }

  @Override
  public ChangeCounts deliver(Delivery delivery) {
    List<FileManifest.Entry> entries = new ArrayList<>();
    ChangeCounts total = ChangeCounts.NONE;
    for (TableDelivery table : delivery.tables()) {
      total =
          total.plus(
              delivery.read(snapshot -> {
                ChangeCounts counts = ChangeCounts.count(snapshot, table.buildChangeQuery());
                if (!delivery.isConfirmed()) {
                  requireNotEmptied(snapshot, table, counts);
                }
                if (needsFile(table, counts)) {
                  entries.add(writeFile(snapshot, table, delivery.scratchDirectory()));
                }
                return counts;
              }));
    }
    if (!entries.isEmpty()) {
      List<Path> files = new ArrayList<>();
      entries.forEach(entry -> files.add(delivery.scratchDirectory().resolve(entry.file())));
      if (writesManifest) {
        files.add(writeManifest(delivery, entries));
      }
      publisher.publishFiles(files);
    }
    return total;
  }

  /** An erasure empties a derived table whose query can't run and whose rows name no person. */
  private static void requireNotEmptied(
      Snapshot snapshot, TableDelivery table, ChangeCounts counts) {
    if (table.mode() == TableDelivery.Mode.ERASURES
        && table.table().needsReevaluationOnErasure()
        && counts.deleted() > 0
        && snapshot.queryLong(
                "SELECT count(*) FROM " + Revisions.getCurrentTableName(table.table()))
            == 0) {
      throw new ConfirmationRequiredException(
          "An erasure emptied the derived table %1$s, so the delivery would remove all of its rows. To remove only the erased ones, run `longview refresh %1$s` first."
              .formatted(table.table().name()));
    }
  }

  private boolean needsFile(TableDelivery table, ChangeCounts counts) {
    if (counts.equals(ChangeCounts.NONE)) {
      return table.mode() == TableDelivery.Mode.FULL;
    }
    if (isWholeTable()
        && table.mode() == TableDelivery.Mode.ERASURES
        && table.cursorVersion() == RetainedVersions.EMPTY) {
      throw new LongviewException(
          ("The delivered file of %s may hold erased people, and can't be written again because"
                  + " its version has expired. Refresh the table, or delete the file.")
              .formatted(table.table().name()));
    }
    return true;
  }

  private FileManifest.Entry writeFile(Snapshot snapshot, TableDelivery table, Path directory) {
    String fileName = formatFileName(table);
    long rowCount =
        Output.to(
                directory.resolve(fileName),
                layout.format() == FileLayout.FileFormat.CSV ? Format.CSV : Format.PARQUET,
                snapshot.getZone(),
                Output.FormulaEscaping.EXACT)
            .write(snapshot, isWholeTable() ? table.buildRowQuery() : table.buildChangeQuery());
    return new FileManifest.Entry(
        table.table().name(),
        fileName,
        rowCount,
        isWholeTable() || table.mode() == TableDelivery.Mode.FULL);
  }

  /** The names of one table's deltas sort in the order in which they must be applied. */
  private String formatFileName(TableDelivery table) {
    String suffix =
        isWholeTable()
            ? ""
            : formatVersion(table.targetVersion())
                + switch (table.mode()) {
                  case CHANGES -> "";
                  case FULL -> "_full";
                  case ERASURES -> "_erasures";
                };
    return table.table().name() + suffix + "." + layout.format().name().toLowerCase(Locale.ROOT);
  }

  /** The leading underscore makes Spark and Hive skip the manifest when they read the directory. */
  private Path writeManifest(Delivery delivery, List<FileManifest.Entry> entries) {
    String suffix =
        isWholeTable()
            ? ""
            : formatVersion(delivery.targetVersion())
                + (delivery.sequenceNumber() == 1 ? "" : "_" + delivery.sequenceNumber());
    Path file =
        delivery.scratchDirectory().resolve("_" + delivery.destinationName() + suffix + ".json");
    List<String> warnings = delivery.gapWarnings().stream().map(Notice::text).toList();
    Output.to(file, Format.JSON, ZoneOffset.UTC, Output.FormulaEscaping.EXACT)
        .writeObject(new FileManifest(delivery.targetVersion(), entries, warnings));
    return file;
  }

  private boolean isWholeTable() {
    return layout.contents() == FileLayout.Contents.TABLE;
  }

  private static String formatVersion(long version) {
    return "_%010d".formatted(version);
  }
}
