package dev.longview.service.admin;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.encryption.ColumnCipher;
import dev.longview.runtime.encryption.KeyringManager;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.WriteOperation;

/** Adds an encryption key, and re-encrypts every current row with it. */
final class KeyRotation {
  private KeyRotation() {}

  /** Runs the rotation. Earlier versions stay encrypted with the earlier keys until they expire. */
  static WriteOperation run(HistoryRuntime runtime, String user, Progress progress) {
    Loader loader = new Loader(runtime, progress);
    // Process the backlog first, so that an in-flight row of an interrupted load is not overwritten
    // by its old value.
    return runtime
        .getKafkaRuntime()
        .runAfterBacklog(() -> {
          KeyringManager keyringManager = new KeyringManager(runtime);
          int keyCount = keyringManager.rotateKey().keyIds().size();
          AuditEntry.of(runtime.getClock().instant(), user, "rotate keys", "key " + keyCount)
              .writeTo(runtime.getKafkaRuntime().getMetadataStore());
          ColumnCipher columnCipher = keyringManager.createColumnCipher();
          return loader.run(
              "rotate", loadWriter -> reencryptAllRows(runtime, columnCipher, loadWriter));
        });
  }

  private static void reencryptAllRows(
      HistoryRuntime runtime, ColumnCipher columnCipher, LoadWriter loadWriter) {
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      for (TableDefinition table : snapshot.listTables()) {
        if (table.hasSecureColumns()) {
          snapshot.forEachRevision(
              table,
              Revisions.CURRENT,
              "true",
              stored ->
                  loadWriter.overwriteIfUnchanged(
                      stored.row(),
                      columnCipher.reencryptRow(stored.row().duplicate()),
                      stored.loadedAt()));
        }
      }
    }
  }
}
