package dev.longview.streams.policy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.TableDefinition;
import java.util.Optional;

/** Detects tables that have a person column, but that an erasure cannot search. */
public final class SubjectDeclarations {
  public static final String REMEDY =
      "Set `subject` to a column that is not secure and identifies the person, or to `none`.";

  private SubjectDeclarations() {}

  /** Describes why {@code table} cannot be searched; empty if it can, or has no person column. */
  public static Optional<String> findProblem(TableDefinition table) {
    if (table.subject() != null || SubjectNames.hasPersonColumn(table)) {
      return Optional.empty();
    }
    return table.listVisibleColumns().stream()
        .filter(column -> column.secure() && SubjectNames.findKind(column.name()).isPresent())
        .findFirst()
        .map(column -> "its person column %s is secure".formatted(column.name()));
  }

  /**
   * Checks a table that is not stored yet. A stored table must stay usable, so it only gets
   * warnings.
   *
   * @throws InvalidInputException if {@link #findProblem} finds one
   */
  public static void checkNewTable(TableDefinition table) {
    Optional<String> problem = findProblem(table);
    if (problem.isPresent()) {
      throw new InvalidInputException(
          "`erase` could not search table %s: %s. %s"
              .formatted(table.name(), problem.get(), REMEDY));
    }
  }
}
