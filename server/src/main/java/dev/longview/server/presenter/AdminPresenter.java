package dev.longview.server.presenter;

import dev.longview.readmodel.Rows;
import dev.longview.service.admin.KeyringInfo;
import dev.longview.service.output.Output;
import dev.longview.storage.metadata.AuditEntry;
import java.util.List;

/** Writes the results of {@link dev.longview.service.admin.AdminService} . */
public final class AdminPresenter {
  /** A keyring without its path. */
  public record KeyringResponse(String fingerprint) {}

  private AdminPresenter() {}

  public static void writeKeyring(KeyringInfo keyring, Output output) {
    output.writeObject(new KeyringResponse(keyring.fingerprint()));
  }

  public static void writeAuditEntries(List<AuditEntry> entries, Output output) {
    output.write(
        Rows.from(entries)
            .addColumn("at", AuditEntry::at)
            .addColumn("user", AuditEntry::user)
            .addColumn("action", AuditEntry::action)
            .addColumn("table", AuditEntry::table)
            .addColumn("columns", AuditEntry::columns)
            .addColumn("rows", AuditEntry::rows)
            .addColumn("detail", AuditEntry::detail)
            .addColumn("reference", AuditEntry::reference));
  }
}
