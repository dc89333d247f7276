package dev.longview.service.admin;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.encryption.KeyringManager;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.WriteOperation;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Lists the audit log, and manages the keys of secure columns. */
public final class AdminService {
  private final HistoryRuntime runtime;

  public AdminService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /** Lists the audit log, oldest entry first. */
  public OperationResult<List<AuditEntry>> listAuditEntries() {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        _ -> AuditEntry.listAll(runtime.getReadModel().getMetadataStore()));
  }

  /**
   * Creates the first keyring, or registers the keyring file if it exists. It never replaces a key.
   *
   * @throws LongviewException if the history has a keyring, and its file is missing or differs
   */
  public OperationResult<KeyringInfo> createKeyring() {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          KeyringManager keyringManager = new KeyringManager(runtime);
          String fingerprint = keyringManager.createKeyring().fingerprint();
          Path file = keyringManager.resolveKeyringFile();
          result.addNotice(
              Notice.note(
                  "No backup contains %s. Every instance, and every restore, needs a copy of it."
                      .formatted(file)));
          return new KeyringInfo(file, fingerprint);
        });
  }

  /**
   * Adds an encryption key, and re-encrypts every current row with it, as one version. Earlier
   * versions stay encrypted with the earlier keys, which remain in the keyring.
   *
   * @param user recorded in the audit log
   * @throws InvalidInputException if the history has no keyring
   */
  public OperationResult<KeyRotationResult> rotateKey(String user, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          WriteOperation operation = KeyRotation.run(runtime, user, progress);
          result.addNotice(
              Notice.warning(
                  "Earlier copies of the keyring can't decrypt the re-encrypted rows.",
                  "Replace your copies of %s."
                      .formatted(new KeyringManager(runtime).resolveKeyringFile())));
          return new KeyRotationResult(
              requireNonNull(operation.version()), operation.sumCounts().updated());
        });
  }

  /** Returns a redactor for messages whose reader must not learn this history's paths. */
  public PathRedactor createPathRedactor() {
    Map<Path, String> placeholders = new HashMap<>();
    placeholders.put(runtime.getDataDirectory().getRoot(), "<data directory>");
    placeholders.put(new KeyringManager(runtime).resolveKeyringFile(), "<keyring>");
    runtime
        .getRuntimeSettings()
        .service()
        .backup()
        .ifPresent(backup -> placeholders.put(backup.directory(), "<backup.directory>"));
    return new PathRedactor(placeholders);
  }
}
