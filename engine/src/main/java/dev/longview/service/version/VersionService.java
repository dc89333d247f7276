package dev.longview.service.version;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.UnusedTables;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.OutputGuard;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.ResultBuilder;
import dev.longview.service.output.Output;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RetainedVersions;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.VersionRef;
import dev.longview.storage.metadata.WriteOperation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lists and pins versions, exports them, and reads deltas through cursors.
 *
 * <p>An operation throws {@link DataUnavailableException} if there is no history or a version that
 * it needs is not retained, and {@link InvalidInputException} for an unknown table or pin, or an
 * invalid name. Secure columns are always masked.
 */
public final class VersionService {
  private final HistoryRuntime runtime;

  public VersionService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /** Lists the retained versions, newest first. */
  public OperationResult<List<VersionInfo>> listVersions() {
    return readSnapshot(
        Requirement.CREATED,
        (snapshot, _) -> {
          RetainedVersions retained = getRetainedVersions(snapshot);
          Map<String, WriteOperation> operationsById =
              snapshot.getMetadataStore().getAllById(MetadataTypes.WRITE_OPERATION);
          List<VersionInfo> versions = new ArrayList<>();
          for (Version version : retained.listAll()) {
            WriteOperation operation = operationsById.get(Long.toString(version.load()));
            versions.add(
                new VersionInfo(
                    version.number(),
                    versions.size(),
                    RetainedVersions.getCreatedAtToMillis(version),
                    version.load(),
                    operation == null ? null : operation.command(),
                    retained.listPinsAt(version),
                    retained.listCursorsAt(version)));
          }
          return List.copyOf(versions);
        });
  }

  /**
   * Creates or moves the pin {@code name}, which retains its version until {@code
   * versions.max_age}.
   *
   * @param numberOrPin the version to pin; null for the current one
   */
  public OperationResult<VersionRef> pinVersion(String name, @Nullable String numberOrPin) {
    return setVersionRef(
        MetadataTypes.PIN,
        name,
        retained -> {
          if (retained.listAll().isEmpty()) {
            throw new DataUnavailableException(
                "There is no version yet. The first load makes one.");
          }
          return numberOrPin == null
              ? retained.listAll().getFirst()
              : retained.resolveVersion(numberOrPin);
        });
  }

  /** Removes the pin {@code name}, and returns it. Its version may expire at once. */
  public OperationResult<VersionRef> removePin(String name) {
    return removeVersionRef(Requirement.USED, MetadataTypes.PIN, name);
  }

  /** Lists the cursors, sorted by name. */
  public OperationResult<List<CursorInfo>> listCursors() {
    return readSnapshot(
        Requirement.CREATED,
        (snapshot, _) -> {
          RetainedVersions retained = getRetainedVersions(snapshot);
          return retained.getCursors().stream()
              .map(cursor ->
                  new CursorInfo(
                      cursor.name(),
                      cursor.version(),
                      cursor.setAt(),
                      retained.computeExpiryTime(cursor.versionCreatedAt()),
                      !retained.contains(cursor.version())))
              .toList();
        });
  }

  /**
   * Moves a cursor to the version whose delta its consumer has applied. Creates the cursor if it
   * doesn't exist.
   *
   * @throws InvalidInputException if the cursor would move back and {@code allowRewind} is false
   */
  public OperationResult<VersionRef> acknowledgeVersion(
      String cursorName, String numberOrPin, boolean allowRewind) {
    return setVersionRef(
        MetadataTypes.CURSOR,
        cursorName,
        retained -> {
          Version target = retained.resolveVersion(numberOrPin);
          long cursorVersion = retained.getCursorVersion(cursorName);
          if (target.number() < cursorVersion && !allowRewind) {
            throw new InvalidInputException(
                "Cursor %s is already at version %d. To move it back, add --rewind."
                    .formatted(cursorName, cursorVersion));
          }
          return target;
        });
  }

  /**
   * Removes the cursor {@code name}, and returns it. Its next delta starts from the empty history.
   */
  public OperationResult<VersionRef> removeCursor(String name) {
    return removeVersionRef(Requirement.CREATED, MetadataTypes.CURSOR, name);
  }

  /**
   * Writes a table's net inserts, updates and deletes between two versions to {@code output}. Each
   * row has {@code _change}, {@code _version} and the table's columns. No cursor moves.
   */
  public OperationResult<DeltaSummary> readDelta(DeltaRequest request, Output output) {
    return readSnapshot(
        Requirement.USED,
        (snapshot, result) ->
            new DeltaReader(snapshot, getRetainedVersions(snapshot), request)
                .writeTo(output, result));
  }

  /**
   * Counts the changes that {@link #readDelta} would write, for each table.
   *
   * @param since a version's number or pin; 0 for the empty history
   * @param until a version's number or pin; null for the current version
   */
  public OperationResult<List<DeltaCounts>> countChanges(String since, @Nullable String until) {
    return readSnapshot(
        Requirement.USED,
        (snapshot, _) -> {
          RetainedVersions retained = getRetainedVersions(snapshot);
          return snapshot.listTables().stream()
              .map(table ->
                  new DeltaRequest(table.name(), new DeltaRequest.Since(since), until, false))
              .map(request -> new DeltaReader(snapshot, retained, request).countChanges())
              .toList();
        });
  }

  /**
   * Writes the rows of {@code table} to {@code output} in no defined order, and returns their
   * count.
   */
  public OperationResult<Long> exportTable(String table, VersionSelector version, Output output) {
    return readSnapshot(
        Requirement.USED,
        (snapshot, _) ->
            output.write(snapshot, resolveExport(snapshot, table, version).buildQuery(snapshot)));
  }

  /**
   * Writes {@code table} as Parquet files, split by its {@code partition_by} column, and returns
   * the row count.
   *
   * @throws InvalidInputException if {@code directory} is not empty, or is in a data directory
   */
  public OperationResult<Long> exportTableToDirectory(
      String table, VersionSelector version, Path directory) {
    OutputGuard guard = OutputGuard.of(runtime);
    Path outputDirectory = guard.checkPath(directory);
    return readSnapshot(
        Requirement.USED,
        (snapshot, _) ->
            resolveExport(snapshot, table, version).writeTo(snapshot, outputDirectory));
  }

  private Export resolveExport(Snapshot snapshot, String table, VersionSelector version) {
    Revisions revisions =
        version.resolveRevisions(getRetainedVersions(snapshot), snapshot.getZone());
    return new Export(UnusedTables.getTable(snapshot, table), revisions);
  }

  /** Holds the writer lock, so that no load can expire the selected version concurrently. */
  private OperationResult<VersionRef> setVersionRef(
      MetadataType<VersionRef> type,
      String name,
      Function<RetainedVersions, Version> selectVersion) {
    VersionRef.validateName(name);
    return Operations.run(
        runtime,
        Requirement.USED,
        _ -> {
          KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
          return kafkaRuntime
              .getWriterLock()
              .callWithLock(() -> {
                Version version =
                    selectVersion.apply(
                        runtime.getRetainedVersions(kafkaRuntime.getMetadataStore()));
                VersionRef versionRef = VersionRef.of(name, version, runtime.getClock().instant());
                kafkaRuntime.getMetadataStore().put(type, name, versionRef);
                return versionRef;
              });
        });
  }

  private OperationResult<VersionRef> removeVersionRef(
      Requirement requirement, MetadataType<VersionRef> type, String name) {
    VersionRef.validateName(name);
    return Operations.run(
        runtime,
        requirement,
        result -> {
          KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
          metadataStore.refresh();
          VersionRef removed =
              metadataStore
                  .get(type, name)
                  .orElseThrow(() ->
                      new InvalidInputException("There is no " + type.name() + " " + name + "."));
          metadataStore.remove(type, List.of(name));
          result.addNotice(Notice.note("Removed " + type.name() + " " + name + "."));
          return removed;
        });
  }

  private <T> OperationResult<T> readSnapshot(
      Requirement requirement, BiFunction<Snapshot, ResultBuilder, T> work) {
    return Operations.run(
        runtime,
        requirement,
        result -> runtime.getReadModel().read(snapshot -> work.apply(snapshot, result)));
  }

  private RetainedVersions getRetainedVersions(Snapshot snapshot) {
    return runtime.getRetainedVersions(snapshot.getMetadataStore());
  }
}
