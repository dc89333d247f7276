package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.format.MalformedFileException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.DoubleConsumer;
import java.util.stream.Collectors;

/** Reads files of any supported format into rows. Use one instance per load. */
public final class RowFileReader {
  private final ReadContext context;
  private final Path tempDirectory;
  private boolean trustsMarketingCloudFormat = true;

  /**
   * Validates {@code options} against {@code tables}.
   *
   * @param tables the table definitions. Rows are of their {@linkplain TableDefinition#toPlaintext
   *     plaintext} form.
   * @param staticTables the names of the tables that reject a file whose columns differ from their
   *     own
   * @param defaultZone the zone of timestamps unless {@code options} sets one; never used for a
   *     Tracking Extract
   * @param tempDirectory where nested archives are temporarily unpacked
   */
  public RowFileReader(
      List<TableDefinition> tables,
      Set<String> staticTables,
      ZoneId defaultZone,
      ReadOptions options,
      Path tempDirectory) {
    context =
        new ReadContext(
            new TableResolver(tables.stream().map(TableDefinition::toPlaintext).toList(), options),
            new EventTypes(options.renames()),
            staticTables,
            tables.stream()
                .filter(TableDefinition::hasSecureColumns)
                .map(TableDefinition::name)
                .collect(Collectors.toSet()),
            defaultZone,
            options);
    this.tempDirectory = tempDirectory;
  }

  /** Returns the tables that the file's name mentions. The name affects parsing in no other way. */
  public List<String> listTablesInFileName(InputFile file) {
    return context.tableResolver().findTablesInFileName(file).stream()
        .map(TableDefinition::name)
        .toList();
  }

  /**
   * Passes every row of {@code file} to {@code sink}.
   *
   * @param progress called periodically with the fraction of the file that has been read
   * @throws InvalidInputException at any point; the caller must then discard the rows that {@code
   *     sink} received
   * @throws DateOrderMismatchException at most once per instance, unless the file changes
   */
  public FileReport read(InputFile file, RowSink sink, DoubleConsumer progress) {
    try (TempFiles tempFiles = new TempFiles(tempDirectory);
        ArchiveReader archiveReader = new ArchiveReader(file, tempFiles)) {
      return new ReadOperation(
              file, archiveReader.unpack(), context, tempFiles, trustsMarketingCloudFormat)
          .run(sink, progress);
    } catch (IOException e) {
      throw translateException(file, e);
    } catch (DateOrderMismatchException e) {
      trustsMarketingCloudFormat = false;
      throw e;
    }
  }

  /** Translates an I/O failure into an exception whose message names {@code file}. */
  public static InvalidInputException translateException(InputFile file, IOException e) {
    if (e instanceof MalformedFileException malformed) {
      return malformed.toRefusal(file.name());
    }
    if (ArchiveReader.isCorruptionError(e)) {
      return new InvalidInputException(
          file.name() + " is a damaged, cut-off or encrypted archive. Fetch it again.", e);
    }
    String cause = e instanceof AccessDeniedException ? "permission denied" : e.toString();
    return new UnreadableFileException("Can't read " + file.name() + ": " + cause + ".", e);
  }
}
