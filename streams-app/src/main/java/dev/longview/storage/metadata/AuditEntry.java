package dev.longview.storage.metadata;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records one action on personal data or on its retention policy. It never contains the personal
 * data itself.
 *
 * @param rows the primary keys of the rows that were revealed
 * @param reference the case or ticket that the user gave for the action, if any
 */
public record AuditEntry(
    Instant at,
    String user,
    String action,
    @Nullable String table,
    List<String> columns,
    List<String> rows,
    String detail,
    @Nullable String reference) {

  /** Creates an entry without a reference. */
  public AuditEntry(
      Instant at,
      String user,
      String action,
      @Nullable String table,
      List<String> columns,
      List<String> rows,
      String detail) {
    this(at, user, action, table, columns, rows, detail, null);
  }

  public static AuditEntry of(Instant at, String user, String action, String detail) {
    return new AuditEntry(at, user, action, null, List.of(), List.of(), detail);
  }

  public AuditEntry withReference(@Nullable String newReference) {
    return new AuditEntry(at, user, action, table, columns, rows, detail, newReference);
  }

  /** Returns every entry, oldest first. */
  public static List<AuditEntry> listAll(MetadataStore metadataStore) {
    return metadataStore.getAll(MetadataTypes.AUDIT).stream()
        .sorted(Comparator.comparing(AuditEntry::at))
        .toList();
  }

  /** The user to whom a change that comes from this process's configuration is attributed. */
  public static String getProcessUser() {
    return System.getProperty("user.name");
  }

  public void writeTo(KafkaMetadataStore metadataStore) {
    metadataStore.write(new MetadataBatch().addAuditEntry(this));
  }
}
