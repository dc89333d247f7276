package dev.longview.service.erasure;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.encryption.ColumnCipher;
import dev.longview.runtime.encryption.KeyringManager;
import dev.longview.runtime.encryption.RevealedRows;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.service.output.Output;
import dev.longview.service.subject.RowSelector;
import dev.longview.service.subject.SubjectNotices;
import dev.longview.service.subject.SubjectRequest;
import dev.longview.service.subject.SubjectResolver;
import dev.longview.service.subject.Subjects;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.streams.policy.SubjectNames;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Serves the requests of data subjects: erasure, its proof, and access. Every method takes keys
 * that are SubscriberKeys, values of a table's subject column, email addresses or mobile numbers.
 * Case and surrounding white space are ignored.
 */
public final class ErasureService {
  private final HistoryRuntime runtime;

  public ErasureService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /** Erases with {@link ErasureOptions#DEFAULTS}. */
  public OperationResult<ErasureReceipt> erase(
      Collection<String> keys, String user, Progress progress) {
    return erase(keys, ErasureOptions.DEFAULTS, user, progress);
  }

  /**
   * Erases the people that {@code keys} identify from every table, version and dead letter, and
   * blocks their rows from being loaded again. It returns a receipt only after checking that none
   * of their rows remains. An interrupted erasure is completed by repeating it.
   *
   * @param keys {@link KeyList} reads them from a file
   * @param user recorded in the receipt and the audit log
   * @throws InvalidInputException unless there are 1 to 1,000,000 distinct keys that are not blank;
   *     if several keys have a given address; or if the reference is invalid. Nothing is erased.
   */
  public OperationResult<ErasureReceipt> erase(
      Collection<String> keys, ErasureOptions options, String user, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          List<String> distinctKeys = listDistinctKeys(keys);
          Loader loader = new Loader(runtime, progress);
          // A write operation stores its error message, so refuse the request before starting one.
          try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
            SubjectRequest request =
                SubjectRequest.interpret(snapshot, distinctKeys).requireUnambiguous();
            if (options.reference() != null) {
              References.checkReference(
                  options.reference(),
                  SubjectResolver.resolve(snapshot, request, options.includesShared())
                      .identifiers());
            }
          }
          ErasureReceipt receipt =
              new Eraser(runtime, options, user).erase(distinctKeys, loader, result::addNotice);
          SubjectNotices.warnOfUnmatchedKeys(
              receipt.unmatched(),
              receipt.keys(),
              "Future rows for them are still blocked.",
              result::addNotice);
          SubjectNotices.warnOfRelatedKeys(
              requireNonNull(receipt.relatedKeys()), result::addNotice);
          SubjectNotices.warnOfUnattributedRows(
              receipt.unattributedRows(), SubjectNotices.REVIEW_REMEDY, result::addNotice);
          try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
            SubjectNotices.warnOfUnsearchableTables(snapshot, result::addNotice);
          }
          if (receipt.matched() > 0 && !runtime.getRuntimeSettings().destinations().isEmpty()) {
            result.addNotice(
                Notice.note(
                    "The destinations receive the deletes at their next delivery: run `longview deliver`, unless `longview run` is running. Files of changes that were delivered earlier are not rewritten."));
          }
          return receipt;
        });
  }

  /**
   * Returns whom and what {@link #erase} would erase, and changes nothing.
   *
   * @throws InvalidInputException if {@link #erase} would
   */
  public OperationResult<ErasurePreview> previewErasure(
      Collection<String> keys, ErasureOptions options) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          List<String> distinctKeys = listDistinctKeys(keys);
          try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
            SubjectRequest request =
                SubjectRequest.interpret(snapshot, distinctKeys).requireUnambiguous();
            new InterruptedErasures(snapshot.getMetadataStore(), request)
                .extendRequest(snapshot, request);
            Subjects subjects =
                SubjectResolver.resolve(snapshot, request, options.includesShared());
            References.checkReference(options.reference(), subjects.identifiers());
            ErasurePreview preview = ErasurePreview.compute(snapshot, request, subjects);
            SubjectNotices.warnOfUnmatchedKeys(
                preview.unmatched(), preview.keys(), "", result::addNotice);
            SubjectNotices.warnOfRelatedKeys(preview.relatedKeys(), result::addNotice);
            SubjectNotices.warnOfUnattributedRows(
                preview.unattributedRows(),
                "To erase them too, add --include-shared.",
                result::addNotice);
            SubjectNotices.warnOfUnsearchableTables(snapshot, result::addNotice);
            return preview;
          }
        });
  }

  /**
   * Lists the erasures of the person that {@code key} identified, oldest first. The result has a
   * warning if one was interrupted, and a note if the history has rows for {@code key} now.
   */
  public OperationResult<List<SubjectErasure>> listErasures(String key) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          checkNotBlank(key);
          try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
            List<SubjectErasure> erasures =
                SubjectErasure.listAll(snapshot.getMetadataStore(), runtime.getSettings(), key);
            if (erasures.isEmpty()) {
              result.addNotice(Notice.note("No erasure has recorded that key or address."));
              return erasures;
            }
            if (erasures.stream().anyMatch(SubjectErasure::isIncomplete)) {
              result.addNotice(
                  Notice.warning(
                      "An erasure of this person was interrupted, or is still running.",
                      "Run `longview erase` again to complete it."));
            }
            Map<String, Long> rowCounts =
                SubjectResolver.resolve(
                        snapshot, SubjectRequest.interpret(snapshot, List.of(key)), false)
                    .rows()
                    .countRows(snapshot);
            if (!rowCounts.isEmpty()) {
              result.addNotice(
                  Notice.warning(
                      "The history now has rows for that key or address: %s."
                          .formatted(RowSelector.formatRowCounts(rowCounts)),
                      "Rows dated after an erasure are accepted. Review them with `longview export-subject`."));
            }
            return erasures;
          }
        });
  }

  /**
   * Writes everything that the history holds about one person, and returns the row count of each
   * section. The audit entry is stored before any row is written.
   *
   * @param output JSON, or CSV for a zip archive with one file for each table
   * @throws InvalidInputException if several keys have the given address, or the reference is
   *     invalid
   */
  public OperationResult<Map<String, Long>> exportSubject(
      SubjectExportRequest request, Output output) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          checkNotBlank(request.key());
          // This starts Kafka, which closes a read-only read model, so it must precede the
          // snapshot.
          KafkaMetadataStore metadataStore =
              runtime.getKafkaRuntimeWithoutApplyingSettings().getMetadataStore();
          try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
            Subjects subjects = SubjectResolver.resolveKey(snapshot, request.key());
            References.checkReference(request.reference(), subjects.identifiers());
            boolean decrypts =
                request.revealsSecureColumns()
                    && subjects.rows().getTables().stream()
                        .anyMatch(TableDefinition::hasSecureColumns);
            SubjectExport export =
                new SubjectExport(
                    snapshot, subjects, decrypts ? createDecryption(request.user()) : null);
            Map<String, Long> rowCounts = subjects.rows().countRows(snapshot);
            output.writeTables(sink -> {
              String detail =
                  rowCounts.isEmpty()
                      ? "no rows"
                      : "rows: " + RowSelector.formatRowCounts(rowCounts);
              AuditEntry.of(runtime.getClock().instant(), request.user(), "export subject", detail)
                  .withReference(request.reference())
                  .writeTo(metadataStore);
              export.writeTo(sink);
            });
            export.addWarnings(result);
            return export.getRowCounts();
          }
        });
  }

  private UnaryOperator<Rows> createDecryption(String user) {
    ColumnCipher cipher = new KeyringManager(runtime).createColumnCipher();
    return rows -> new RevealedRows(rows, cipher, runtime, user);
  }

  private static List<String> listDistinctKeys(Collection<String> keys) {
    List<String> distinctKeys = SubjectRequest.listDistinctKeys(keys);
    if (distinctKeys.isEmpty() || distinctKeys.size() > Eraser.MAX_KEY_COUNT) {
      throw new InvalidInputException(
          "Give 1 to %,d keys to erase.".formatted(Eraser.MAX_KEY_COUNT));
    }
    return distinctKeys;
  }

  private static void checkNotBlank(String key) {
    if (SubjectNames.stripWhiteSpace(key).isEmpty()) {
      throw new InvalidInputException("Give a key, an email address or a mobile number.");
    }
  }
}
