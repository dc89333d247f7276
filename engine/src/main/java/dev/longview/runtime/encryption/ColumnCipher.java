package dev.longview.runtime.encryption;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.math.BigDecimal;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Encrypts and decrypts the values of secure columns. The stored form is {@code digest.ciphertext},
 * both in URL-safe Base64. The digest lets deduplication compare values without a key. The
 * plaintext includes the table, column and primary key, so equal values in two rows have different
 * digests, and the audit log can record which cells a query revealed.
 */
public final class ColumnCipher {
  private static final Base64.Encoder ENCODER = Base64.getUrlEncoder().withoutPadding();
  private static final Pattern ENCRYPTED_VALUE =
      Pattern.compile("([\\w-]{" + Column.SECURE_DIGEST_CHARACTERS + "})\\.([\\w-]{44,})");

  /**
   * The plaintext of a stored value. Its JSON must not change, since the digest is computed over
   * it.
   */
  @JsonPropertyOrder({"table", "column", "row", "value"})
  record Plaintext(String table, String column, String row, String value) {}

  private final Keyring keyring;

  ColumnCipher(Keyring keyring) {
    this.keyring = keyring;
  }

  /**
   * Copies {@code plaintextRow} into {@code storedRow}, encrypting its secure columns.
   *
   * @throws InvalidRowException if the row has no primary key
   */
  public Row encryptRow(Row plaintextRow, Row storedRow) {
    TableDefinition table = storedRow.getTable();
    plaintextRow.complete();
    String primaryKey =
        table.primaryKey().stream()
            .map(column -> formatValue(plaintextRow, table.indexOf(column)))
            .collect(Collectors.joining("/"));
    for (int index = 0; index < storedRow.size(); index++) {
      Column column = table.columns().get(index);
      if (column.secure() && !plaintextRow.isNull(index)) {
        storedRow.setString(
            index,
            encryptValue(
                new Plaintext(
                    table.name(), column.name(), primaryKey, formatValue(plaintextRow, index))));
      } else {
        storedRow.copyColumn(index, plaintextRow, index);
      }
    }
    return storedRow;
  }

  /** Re-encrypts the secure columns of {@code storedRow} with the newest key. */
  public Row reencryptRow(Row storedRow) {
    for (int index = 0; index < storedRow.size(); index++) {
      if (storedRow.getTable().columns().get(index).secure() && !storedRow.isNull(index)) {
        Plaintext plaintext =
            decryptValue(storedRow.getString(index))
                .orElseThrow(() ->
                    new LongviewException(
                        "A value of "
                            + storedRow.getTable().name()
                            + " can't be decrypted with this keyring."));
        storedRow.setString(index, encryptValue(plaintext));
      }
    }
    return storedRow;
  }

  /**
   * Returns the plaintext of {@code text}, or empty if it is not a value that this keyring can
   * decrypt.
   */
  Optional<Plaintext> decryptValue(String text) {
    Matcher matcher = ENCRYPTED_VALUE.matcher(text);
    if (!matcher.matches()) {
      return Optional.empty();
    }
    try {
      byte[] content =
          keyring.decrypt(
              Base64.getUrlDecoder().decode(matcher.group(2)), matcher.group(1).getBytes(UTF_8));
      return Optional.of(Json.read(new String(content, UTF_8), Plaintext.class));
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private String encryptValue(Plaintext plaintext) {
    byte[] bytes = Json.write(plaintext).getBytes(UTF_8);
    String digest = ENCODER.encodeToString(keyring.computeDigest(bytes));
    return digest + "." + ENCODER.encodeToString(keyring.encrypt(bytes, digest.getBytes(UTF_8)));
  }

  private static String formatValue(Row row, int columnIndex) {
    return row.get(columnIndex) instanceof BigDecimal decimal
        ? decimal.stripTrailingZeros().toPlainString()
        : String.valueOf(row.get(columnIndex));
  }

  /**
   * Removes the row's values from {@code rejection} if {@code table} has secure columns, since dead
   * letters are stored unencrypted.
   */
  public static Rejection redactSecureValues(Rejection rejection, TableDefinition table) {
    if (!table.hasSecureColumns()) {
      return rejection;
    }
    // In a wrongly split row, secure values can be in any column, so keep only the source, line and
    // column name.
    String column =
        table.columns().stream()
            .map(Column::name)
            .filter(name ->
                rejection.reason().startsWith(name + " ")
                    || rejection.reason().startsWith(name + ":"))
            .findFirst()
            .orElse("the row");
    String reason =
        column
            + " is missing or can't be read; a table with secure columns keeps no rejected values";
    return new Rejection(
        rejection.table(), rejection.source(), rejection.line(), reason, Map.of(), null);
  }
}
