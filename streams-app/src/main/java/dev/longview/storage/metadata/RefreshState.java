package dev.longview.storage.metadata;

import dev.longview.common.Notice;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The refreshes of one derived table, keyed by its name. It is written before the table is created.
 *
 * @param lastProblem the latest refusal or failure, even if a refresh has succeeded since
 * @param successes the latest {@link #MAX_SUCCESS_COUNT} successful refreshes, oldest first
 * @param lineage what the table's current rows may have been computed from
 */
public record RefreshState(
    Attempt lastAttempt, @Nullable Problem lastProblem, List<Success> successes, Lineage lineage) {

  public static final int MAX_SUCCESS_COUNT = 200;

  /** How an attempt ended. */
  public enum Outcome {
    /** It is writing rows, or was interrupted while it did. */
    RUNNING,
    SUCCEEDED,
    /** The required coverage was missing. */
    REFUSED,
    FAILED
  }

  /** One refresh. {@code declarationDigest} identifies the table's declaration at that time. */
  public record Attempt(Instant at, Outcome outcome, String declarationDigest) {}

  /** A refusal or failure. {@code reason} has the cause and the remedy, and no value of a row. */
  public record Problem(Instant at, String reason) {}

  /** A successful refresh. {@code version} contains exactly its rows. */
  public record Success(Instant at, long version, long rowCount) {}

  /**
   * What the stored rows were computed from.
   *
   * @param retainedFrom for each source table, a day before which it had no rows. Once its
   *     retention cutoff passes that day, the derived table may hold expired data.
   * @param columnNames the columns for which the rows' records may have values
   * @param warnings the warnings of the last successful refresh
   */
  public record Lineage(
      Map<String, LocalDate> retainedFrom, List<String> columnNames, List<Notice> warnings) {
    public static final Lineage NONE = new Lineage(Map.of(), List.of(), List.of());

    /** Returns the lineage of a table that has rows of both this lineage and {@code other}. */
    public Lineage mergeWith(Lineage other) {
      Map<String, LocalDate> days = new TreeMap<>(retainedFrom);
      other.retainedFrom.forEach(
          (table, day) -> days.merge(table, day, (a, b) -> Collections.min(List.of(a, b))));
      return new Lineage(
          days,
          Stream.concat(columnNames.stream(), other.columnNames.stream()).distinct().toList(),
          warnings);
    }
  }

  /** Returns the state of a table before its first attempt has ended. */
  public static RefreshState create(Instant now, String declarationDigest) {
    return new RefreshState(
        new Attempt(now, Outcome.RUNNING, declarationDigest), null, List.of(), Lineage.NONE);
  }

  /**
   * Returns the state of {@code table}. It ignores that of a derived table that was never created,
   * and whose name belongs to another table.
   */
  public static Optional<RefreshState> find(MetadataStore metadataStore, String table) {
    return metadataStore
        .get(MetadataTypes.REFRESH_STATE, table)
        .filter(_ ->
            metadataStore.get(MetadataTypes.TABLE, table).stream()
                .allMatch(stored -> stored.definition().derived()));
  }

  public Optional<Success> findLastSuccess() {
    return successes.isEmpty() ? Optional.empty() : Optional.of(successes.getLast());
  }

  /** Says why the rows of {@code table} may not be its query's result; empty if they are. */
  public Optional<String> findBlockingReason(String table) {
    String reason = lastProblem == null ? "" : lastProblem.reason();
    return switch (lastAttempt.outcome()) {
      case SUCCEEDED -> Optional.empty();
      case RUNNING ->
          Optional.of("A refresh of %s is running, or was interrupted.".formatted(table));
      case REFUSED -> Optional.of("The refresh of %s was refused. %s".formatted(table, reason));
      case FAILED -> Optional.of("The refresh of %s failed. %s".formatted(table, reason));
    };
  }

  /** Returns the warning for the blocking reason of {@code table}, if it has one. */
  public Optional<Notice> findBlockingWarning(String table) {
    return findBlockingReason(table)
        .map(reason ->
            Notice.warning(
                reason,
                "The table is not delivered until `longview refresh %s` succeeds."
                    .formatted(table)));
  }

  /**
   * Lists the warnings for a result that reads {@code table}: its blocking reason, or else the
   * warnings of its last refresh. Empty for a table that is not derived.
   */
  public static List<Notice> listWarnings(MetadataStore metadataStore, String table) {
    RefreshState state = find(metadataStore, table).orElse(null);
    if (state == null) {
      return List.of();
    }
    return state
        .findBlockingWarning(table)
        .map(List::of)
        .orElseGet(() ->
            state.lineage.warnings().stream()
                .map(warning ->
                    new Notice(
                        warning.level(),
                        "When %s was computed: %s".formatted(table, warning.text()),
                        warning.remedy()))
                .toList());
  }

  public RefreshState withAttempt(Attempt attempt) {
    return new RefreshState(attempt, lastProblem, successes, lineage);
  }

  public RefreshState withLineage(Lineage newLineage) {
    return new RefreshState(lastAttempt, lastProblem, successes, newLineage);
  }

  /** Ends the last attempt with {@code outcome}, which is {@code REFUSED} or {@code FAILED}. */
  public RefreshState withProblem(Outcome outcome, Instant now, String reason) {
    return new RefreshState(
        new Attempt(now, outcome, lastAttempt.declarationDigest()),
        new Problem(now, reason),
        successes,
        lineage);
  }

  /** Ends the last attempt with {@code success}. */
  public RefreshState withSuccess(Success success) {
    return new RefreshState(
        new Attempt(lastAttempt.at(), Outcome.SUCCEEDED, lastAttempt.declarationDigest()),
        lastProblem,
        Stream.concat(successes.stream(), Stream.of(success))
            .skip(Math.max(0, successes.size() + 1 - MAX_SUCCESS_COUNT))
            .toList(),
        lineage);
  }
}
