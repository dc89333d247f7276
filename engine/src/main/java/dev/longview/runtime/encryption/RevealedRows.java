package dev.longview.runtime.encryption;

import dev.longview.readmodel.RowSize;
import dev.longview.readmodel.Rows;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.AuditEntry;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Decrypts the secure values in a result. No value is returned before its audit entry is written.
 */
public final class RevealedRows implements Rows {
  private static final int MAX_ROWS_PER_AUDIT_ENTRY = 1000;

  /** The columns and primary keys of one table that one chunk of the result reveals. */
  private record RevealedCells(Set<String> columns, Set<String> rows) {}

  private final Rows encryptedRows;
  private final HistoryRuntime runtime;
  private final ColumnCipher columnCipher;
  private final String user;
  private final Deque<@Nullable Object[]> auditedRows = new ArrayDeque<>();
  private boolean exhausted;

  public RevealedRows(
      Rows encryptedRows, ColumnCipher columnCipher, HistoryRuntime runtime, String user) {
    this.encryptedRows = encryptedRows;
    this.columnCipher = columnCipher;
    this.runtime = runtime;
    this.user = user;
  }

  @Override
  public List<Field> getFields() {
    return encryptedRows.getFields();
  }

  @Override
  public boolean next(@Nullable Object[] values) {
    if (auditedRows.isEmpty() && !exhausted) {
      revealChunk(values.length);
    }
    if (auditedRows.isEmpty()) {
      return false;
    }
    System.arraycopy(auditedRows.remove(), 0, values, 0, values.length);
    return true;
  }

  private void revealChunk(int columnCount) {
    Map<String, RevealedCells> revealedByTable = new TreeMap<>();
    List<@Nullable Object[]> chunk = new ArrayList<>();
    long chunkBytes = 0;
    while (chunk.size() < MAX_ROWS_PER_AUDIT_ENTRY
        && chunkBytes < RowSize.MAX_BUFFER_BYTES
        && !exhausted) {
      @Nullable Object[] row = new Object[columnCount];
      exhausted = !encryptedRows.next(row);
      if (!exhausted) {
        Arrays.setAll(
            row,
            index ->
                row[index] instanceof String text
                    ? decryptAndTrack(text, revealedByTable)
                    : row[index]);
        chunk.add(row);
        chunkBytes += RowSize.estimateBytes(row);
      }
    }
    Instant now = runtime.getClock().instant();
    revealedByTable.forEach((table, revealed) ->
        new AuditEntry(
                now,
                user,
                "reveal",
                table,
                List.copyOf(revealed.columns()),
                List.copyOf(revealed.rows()),
                revealed.rows().size() + " rows")
            .writeTo(runtime.getKafkaRuntimeWithoutApplyingSettings().getMetadataStore()));
    auditedRows.addAll(chunk);
  }

  private String decryptAndTrack(String text, Map<String, RevealedCells> revealedByTable) {
    Optional<ColumnCipher.Plaintext> content = columnCipher.decryptValue(text);
    content.ifPresent(plaintext -> {
      RevealedCells revealed =
          revealedByTable.computeIfAbsent(
              plaintext.table(), t -> new RevealedCells(new TreeSet<>(), new TreeSet<>()));
      revealed.columns().add(plaintext.column());
      revealed.rows().add(plaintext.row());
    });
    return content.map(ColumnCipher.Plaintext::value).orElse(text);
  }
}
