package dev.longview.service.subject;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.RejectionTokens;
import dev.longview.storage.record.DeadLetter;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Finds the dead letters that contain an identifier of some subjects. */
public final class RejectionMatcher {
  private static final List<Kind> TOKEN_KINDS =
      List.of(Kind.KEY, Kind.EMAIL_ADDRESS, Kind.MOBILE_NUMBER);

  private final IdentifierSet identifiers;
  private final Map<String, List<PersonColumn>> columnsByTable = new HashMap<>();

  public RejectionMatcher(Subjects subjects) {
    identifiers = subjects.identifiers();
    subjects
        .rows()
        .getTables()
        .forEach(table -> columnsByTable.put(table.name(), PersonColumn.listAll(table)));
  }

  /** Passes each dead letter of {@code snapshot}, and its record key, to {@code action}. */
  public static void forEachDeadLetter(Snapshot snapshot, BiConsumer<String, DeadLetter> action) {
    snapshot.forEach(
        "SELECT key, value FROM " + Snapshot.DEAD_LETTERS_TABLE,
        row -> action.accept(row.getString(1), DeadLetter.parse(row.getString(2).getBytes(UTF_8))));
  }

  /**
   * Lists the subjects' identifiers in any field, since a malformed row may have shifted fields.
   */
  public List<Identifier> listMatches(Rejection rejection) {
    Stream<Identifier> tokens =
        RejectionTokens.listTokens(rejection).stream()
            .flatMap(token ->
                TOKEN_KINDS.stream().flatMap(kind -> Identifier.parse(kind, token).stream()));
    return Stream.concat(streamOwners(rejection), tokens).filter(identifiers::contains).toList();
  }

  /**
   * Whether the fields of {@code rejection} are one row of a subject, by the rule for stored rows.
   * A field with a line break may contain the rows of other people, after an unclosed quote. So may
   * the raw record, which this method ignores.
   */
  public boolean isSubjectRow(Rejection rejection) {
    return rejection.fields().values().stream().allMatch(field -> field.lines().count() <= 1)
        && streamOwners(rejection).anyMatch(identifiers::contains);
  }

  private Stream<Identifier> streamOwners(Rejection rejection) {
    return PersonColumn.streamOwners(
        columnsByTable.getOrDefault(rejection.table(), List.of()),
        name -> rejection.fields().getOrDefault(name, ""));
  }
}
