package dev.longview.streams.policy;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.SubscriberKeys;
import dev.longview.schema.table.TableDefinition;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Normalizes the identifiers of a person, and finds the columns that hold them. Stored digests
 * depend on the normalized values, so the normalization must not change.
 *
 * <p>A row that has {@linkplain #listOwnKeyColumns its own key} belongs to that key alone. The
 * other kinds of identifier apply only to rows without one, because several people can share them.
 */
public final class SubjectNames {
  /** The kinds of identifier, each with the pattern of the column names that hold it. */
  public enum Kind {
    KEY("(subscriber|contact)key"),
    SUBSCRIBER_ID("subscriberid"),
    EMAIL_ADDRESS("email(addr(ess)?)?"),
    MOBILE_NUMBER("mobile(phone)?(number)?");

    private final Pattern columnName;

    Kind(String columnName) {
      this.columnName = Pattern.compile(columnName);
    }
  }

  /** The value of {@link TableDefinition#subject} for a table that declares that it has none. */
  public static final String NO_SUBJECT = TableDefinition.NO_SUBJECT;

  private static final Pattern NAME_SEPARATORS = Pattern.compile("[ _-]");
  private static final Pattern PHONE_PUNCTUATION = Pattern.compile("\\(0\\)|[\\h\\p{Pd}()./]");
  private static final Pattern PHONE_NUMBER = Pattern.compile("(?:\\+|00)?(\\d{7,15})");

  private SubjectNames() {}

  /**
   * Returns the form of {@code value} that is compared and digested, or an empty string if it is
   * not an identifier of that kind. Case, Unicode form and surrounding white space are ignored. A
   * mobile number is reduced to its digits, without a leading {@code +} or {@code 00}.
   */
  public static String normalize(Kind kind, String value) {
    String stripped = stripWhiteSpace(value);
    return switch (kind) {
      case KEY -> SubscriberKeys.fold(stripped);
      case SUBSCRIBER_ID -> normalizeSubscriberId(stripped);
      case EMAIL_ADDRESS -> stripped.indexOf('@') > 0 ? SubscriberKeys.fold(stripped) : "";
      case MOBILE_NUMBER -> {
        Matcher number = PHONE_NUMBER.matcher(PHONE_PUNCTUATION.matcher(stripped).replaceAll(""));
        yield number.matches() ? number.group(1) : "";
      }
    };
  }

  /** Removes the white space that {@link #normalize} ignores. */
  public static String stripWhiteSpace(String value) {
    return SubscriberKeys.stripWhiteSpace(value);
  }

  /**
   * Returns the kind of identifier that a column named {@code columnName} holds. Case, spaces,
   * hyphens and underscores in the name are ignored.
   */
  public static Optional<Kind> findKind(String columnName) {
    String name = NAME_SEPARATORS.matcher(columnName).replaceAll("").toLowerCase(Locale.ROOT);
    return Arrays.stream(Kind.values())
        .filter(kind -> kind.columnName.matcher(name).matches())
        .findFirst();
  }

  /**
   * Lists the string and long columns of {@code table} that hold identifiers of {@code kind}. The
   * subject column holds keys, and also the kind that its name indicates. Secure columns are
   * omitted, because they hold ciphertext.
   */
  public static List<String> listColumns(TableDefinition table, Kind kind) {
    if (NO_SUBJECT.equals(table.subject())) {
      return List.of();
    }
    return table.listVisibleColumns().stream()
        .filter(column -> !column.secure())
        .filter(column -> column.type() == ColumnType.STRING || column.type() == ColumnType.LONG)
        .map(Column::name)
        .filter(name ->
            (kind == Kind.KEY && name.equalsIgnoreCase(table.subject()))
                || findKind(name).equals(Optional.of(kind)))
        .toList();
  }

  /**
   * Lists the columns in which a value that is not blank gives a row its own key: the key columns,
   * except a subject column that holds another kind of identifier.
   */
  public static List<String> listOwnKeyColumns(TableDefinition table) {
    return listColumns(table, Kind.KEY).stream()
        .filter(name -> findKind(name).orElse(Kind.KEY) == Kind.KEY)
        .toList();
  }

  /**
   * Returns the column that dates a row for erasure, or null. The date on which a subscriber joined
   * lets a person subscribe again after an erasure.
   */
  public static @Nullable String findDateColumn(TableDefinition table) {
    if (table.name().equals(BuiltInTables.SUBSCRIBERS.name())) {
      return "DateJoined";
    }
    return table.onDemand() && table.name().equals(BuiltInTables.LIST_SUBSCRIBERS.name())
        ? "CreatedDate"
        : table.eventTime();
  }

  /** Whether any column of {@code table} identifies a person. */
  public static boolean hasPersonColumn(TableDefinition table) {
    return Arrays.stream(Kind.values()).anyMatch(kind -> !listColumns(table, kind).isEmpty());
  }

  private static String normalizeSubscriberId(String value) {
    try {
      return Long.toString(Long.parseLong(value));
    } catch (NumberFormatException _) {
      return "";
    }
  }
}
