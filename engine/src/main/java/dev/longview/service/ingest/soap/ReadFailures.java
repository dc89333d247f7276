package dev.longview.service.ingest.soap;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.soap.RetrieveException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Collects the tables that one pull could not read, other than the event tables. Their objects can
 * need a scope or a permission of their own, and the events must be pulled without it.
 */
final class ReadFailures {
  private final Map<TableDefinition, RetrieveException> failuresByTable = new LinkedHashMap<>();
  private final Set<String> pulledTables;

  /** {@code pulledTables} are the tables that an earlier pull has read. */
  ReadFailures(Set<String> pulledTables) {
    this.pulledTables = pulledTables;
  }

  /**
   * Runs {@code read} and returns whether it succeeded. A failure of the API is recorded and not
   * thrown. Once {@code table} has failed, {@code read} is not run.
   */
  boolean tryRead(TableDefinition table, Runnable read) {
    if (failuresByTable.containsKey(table)) {
      return false;
    }
    try {
      read.run();
      return true;
    } catch (RetrieveException e) {
      failuresByTable.put(table, e);
      return false;
    }
  }

  /** Returns one notice for each missing scope, and one for each other failure. */
  List<Notice> listNotices() {
    Map<String, List<TableDefinition>> tablesByCause = new LinkedHashMap<>();
    failuresByTable.forEach((table, failure) ->
        tablesByCause
            .computeIfAbsent(
                failure.findMissingScope().orElse(table.name()), _ -> new ArrayList<>())
            .add(table));
    return tablesByCause.values().stream().map(this::createNotice).toList();
  }

  /**
   * A user may withhold the subscribers' addresses on purpose, so a scope for them that no pull has
   * had gets only a note.
   */
  private Notice createNotice(List<TableDefinition> tables) {
    RetrieveException failure = requireNonNull(failuresByTable.get(tables.getFirst()));
    List<String> names = tables.stream().map(TableDefinition::name).toList();
    boolean isWithheld =
        failure.findMissingScope().isPresent()
            && tables.contains(BuiltInTables.SUBSCRIBERS)
            && Collections.disjoint(names, pulledTables);
    return new Notice(
        isWithheld ? Notice.Level.NOTE : Notice.Level.WARNING,
        "The pull could not read the %s, so %s not up to date."
            .formatted(
                (names.size() == 1 ? "table " : "tables ") + String.join(", ", names),
                names.size() == 1 ? "it is" : "they are"),
        failure.getMessage());
  }
}
