package dev.longview.service.delivery.iceberg;

import dev.longview.common.errors.Futures;
import dev.longview.common.text.TextWrapper;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.DuckDbInstance;
import dev.longview.readmodel.duckdb.Sql;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * Writes one Iceberg snapshot. DuckDB writes each data file to the read model's scratch directory,
 * and it is uploaded while the next ones are written. No reader sees a file before {@link #commit}.
 */
final class SnapshotWriter implements AutoCloseable {
  private static final int MAX_PENDING_UPLOADS = 4;

  private final Transaction transaction;
  private final Table table;
  private final TableFiles files;
  private final CellScheme cells;
  private final @Nullable Long parentId;
  private final ExecutorService uploader = Executors.newCachedThreadPool();
  private final Queue<CompletableFuture<Void>> pendingUploads = new ArrayDeque<>();
  private final List<DataFile> addedFiles = new ArrayList<>();
  private final List<DataFile> removedFiles = new ArrayList<>();
  private boolean isCommitAttempted;

  /** Writes with the schema and the partitioning that {@code transaction} has at this point. */
  SnapshotWriter(Transaction transaction, CellScheme cells) {
    this.transaction = transaction;
    this.cells = cells;
    table = transaction.table();
    files = TableFiles.of(table);
    parentId = table.currentSnapshot() == null ? null : table.currentSnapshot().snapshotId();
  }

  /** Writes the result of {@code query}, which must be {@code rows} of {@code region}. */
  void addFile(
      Snapshot snapshot, Region region, RowTotal rows, String query, Object... parameters) {
    Path scratchFile = snapshot.createScratchPath();
    try {
      long rowCount =
          snapshot.execute(
              "COPY (%s) TO %s (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION V1, FIELD_IDS %s)"
                  .formatted(query, Sql.quoteLiteral(scratchFile), formatFieldIds()),
              parameters);
      if (rowCount != rows.rowCount()) {
        throw new IllegalStateException(
            TextWrapper.format(
                "%s of %s has %d rows; expected %d",
                region, table.name(), rowCount, rows.rowCount()));
      }
      DataFile file =
          cells
              .describeFile(table.spec(), region, rowCount)
              .withPath(files.formatDataLocation(RegionFile.createName(region, rows.checksum())))
              .withFormat(FileFormat.PARQUET)
              .withFileSizeInBytes(scratchFile.toFile().length())
              .build();
      awaitUploads(MAX_PENDING_UPLOADS - 1);
      addedFiles.add(file);
      pendingUploads.add(CompletableFuture.runAsync(() -> uploadFile(scratchFile, file), uploader));
    } catch (RuntimeException e) {
      DuckDbInstance.deleteRecursively(scratchFile);
      throw e;
    }
  }

  void removeFile(DataFile file) {
    removedFiles.add(file);
  }

  /** Commits the snapshot and its tag, unless another writer has committed since it began. */
  void commit(DeliveredVersion state) {
    awaitUploads(0);
    SnapshotUpdate<?> update = createUpdate();
    state.toSummary().forEach(update::set);
    update.validateWith(ancestors -> {
      var iterator = ancestors.iterator();
      return Objects.equals(parentId, iterator.hasNext() ? iterator.next().snapshotId() : null);
    });
    update.commit();
    long snapshotId = table.currentSnapshot().snapshotId();
    ManageSnapshots refs = transaction.manageSnapshots();
    String tag = state.formatTag();
    (table.refs().containsKey(tag)
            ? refs.replaceTag(tag, snapshotId)
            : refs.createTag(tag, snapshotId))
        .commit();
    isCommitAttempted = true;
    transaction.commitTransaction();
  }

  private SnapshotUpdate<?> createUpdate() {
    if (addedFiles.isEmpty() && removedFiles.isEmpty()) {
      return transaction.newAppend();
    }
    OverwriteFiles overwrite = transaction.newOverwrite();
    removedFiles.forEach(overwrite::deleteFile);
    addedFiles.forEach(overwrite::addFile);
    return overwrite;
  }

  private String formatFieldIds() {
    return table.schema().columns().stream()
        .map(field -> Sql.quoteLiteral(field.name()) + ": " + field.fieldId())
        .collect(Collectors.joining(", ", "{", "}"));
  }

  private void uploadFile(Path scratchFile, DataFile file) {
    try (OutputStream output = table.io().newOutputFile(file.location()).createOrOverwrite()) {
      Files.copy(scratchFile, output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      DuckDbInstance.deleteRecursively(scratchFile);
    }
  }

  private void awaitUploads(int maxPendingCount) {
    while (pendingUploads.size() > maxPendingCount) {
      Futures.join(pendingUploads.remove());
    }
  }

  /** Deletes the written files if no commit can refer to them, so that retries fill no disk. */
  @Override
  public void close() {
    uploader.close();
    if (!isCommitAttempted) {
      addedFiles.forEach(file -> table.io().deleteFile(file.location()));
    }
  }
}
