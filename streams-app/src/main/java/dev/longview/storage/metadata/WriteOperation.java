package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One command, or one automatic load by the service, that changed the history or attempted to.
 *
 * @param command such as {@code load}, {@code pull}, {@code purge} or {@code erase}
 * @param finishedAt null while it runs, and if it was interrupted
 * @param windows the periods that it declared complete; they are complete even if it then failed
 * @param pendingSpans the event times and units of the rows that it has begun to send, and that are
 *     not known to be stored; for a table without an event time, the time of the load
 * @param tables the outcome counts of each table, including secondary tables
 * @param retracted the tables that a truncate emptied, or in which an undo reverted rows; this
 *     can't be derived from {@code tables}, which also counts the rows that expired meanwhile
 * @param latestEvents the latest event time that it loaded into each table; it advances the
 *     watermark if the operation succeeded
 * @param version the version that it committed, if any, once it has succeeded
 */
public record WriteOperation(
    long id,
    String command,
    Outcome outcome,
    Instant startedAt,
    @Nullable Instant finishedAt,
    List<Source> sources,
    List<Window> windows,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Window> pendingSpans,
    Map<String, Counts> tables,
    List<String> retracted,
    Map<String, Instant> latestEvents,
    @Nullable Long version,
    @Nullable String error) {

  public static final String LOAD = "load";
  public static final String PULL = "pull";
  public static final String RESTORE = "restore";
  public static final String TRUNCATE = "truncate";
  public static final String UNDO = "undo";
  public static final String PURGE = "purge";
  public static final String ERASE = "erase";
  public static final String REFRESH = "refresh";

  /** The command names of the service's automatic loads. These loads commit no version. */
  public static final String PICK_UP = "pick-up";

  public static final String SCHEDULED_PULL = "scheduled pull";

  public WriteOperation {
    // An entry omits an empty list.
    pendingSpans = Objects.requireNonNullElse(pendingSpans, List.of());
  }

  /** The status of a write operation. */
  public enum Outcome {
    RUNNING,
    /** A pull has stored these windows and released the writer lock. It may still be running. */
    PARTIAL,
    SUCCEEDED,
    /** Its input was rejected before any row was sent. */
    REFUSED,
    /** It failed or was interrupted. Some rows may be stored; running it again completes it. */
    FAILED,
    /** A later undo has reverted it. */
    UNDONE
  }

  /**
   * A file or an API that a load read.
   *
   * @param fingerprint identifies the content together with its read options
   */
  public record Source(String name, @Nullable String fingerprint, List<String> tables) {
    /** Separates the content's hash from the modification time in a fingerprint. */
    public static final char TIME_SEPARATOR = '@';

    /** Returns {@code fingerprint} without the modification time. */
    public static String getContentHash(String fingerprint) {
      return fingerprint.substring(0, Math.max(0, fingerprint.indexOf(TIME_SEPARATOR)));
    }
  }

  /**
   * A period, with an exclusive end, for which a load contains every event of a table.
   *
   * @param businessUnits the units whose events it contains; null for every unit
   */
  public record Window(
      String table,
      Instant from,
      Instant to,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Long> businessUnits) {
    /** Creates a window for every business unit. */
    public Window(String table, Instant from, Instant to) {
      this(table, from, to, null);
    }

    /** Returns a window of the same table and units for another period. */
    public Window withPeriod(Instant newFrom, Instant newTo) {
      return new Window(table, newFrom, newTo, businessUnits);
    }
  }

  /** Lists every write operation, oldest first. */
  public static List<WriteOperation> listAll(MetadataStore metadataStore) {
    return metadataStore.getAll(MetadataTypes.WRITE_OPERATION).stream()
        .sorted(Comparator.comparingLong(WriteOperation::id))
        .toList();
  }

  /**
   * Lists the {@code operations}, which are oldest first, after the last truncate of {@code table}.
   */
  public static List<WriteOperation> listSinceTruncate(
      List<WriteOperation> operations, String table) {
    return operations.reversed().stream()
        .takeWhile(operation -> !operation.hasTruncated(table))
        .toList()
        .reversed();
  }

  /** Returns the ids of the pulls, whatever their outcome. */
  public static Set<Long> listPullIds(MetadataStore metadataStore) {
    return metadataStore.getAll(MetadataTypes.WRITE_OPERATION).stream()
        .filter(WriteOperation::isPull)
        .map(WriteOperation::id)
        .collect(Collectors.toSet());
  }

  /** Returns the id of the latest write operation, or 0 if there is none. */
  public static long getLastId(MetadataStore metadataStore) {
    return metadataStore.getAll(MetadataTypes.WRITE_OPERATION).stream()
        .mapToLong(WriteOperation::id)
        .max()
        .orElse(0);
  }

  /** Returns a copy without the sources that match {@code isExcluded}. */
  public WriteOperation withoutSources(Predicate<Source> isExcluded) {
    return new WriteOperation(
        id,
        command,
        outcome,
        startedAt,
        finishedAt,
        sources.stream().filter(isExcluded.negate()).toList(),
        windows,
        pendingSpans,
        tables,
        retracted,
        latestEvents,
        version,
        error);
  }

  @JsonIgnore
  public boolean isPull() {
    return command.equals(PULL) || command.equals(SCHEDULED_PULL);
  }

  public boolean hasSucceeded() {
    return outcome == Outcome.SUCCEEDED;
  }

  /**
   * Whether successful loads among {@code laterLoads} have read each of the files that this load
   * read for {@code table}. False if a source is not a file.
   */
  public boolean isRepeatedBy(List<WriteOperation> laterLoads, String table) {
    Set<String> laterHashes =
        laterLoads.stream()
            .filter(WriteOperation::hasSucceeded)
            .flatMap(load -> load.sources().stream())
            .flatMap(source -> Stream.ofNullable(source.fingerprint()))
            .map(Source::getContentHash)
            .collect(Collectors.toSet());
    return sources.stream()
        .filter(source -> source.tables().contains(table))
        .map(Source::fingerprint)
        .allMatch(fingerprint ->
            fingerprint != null && laterHashes.contains(Source.getContentHash(fingerprint)));
  }

  /** Whether it read from a source, unlike a purge or an erasure. */
  public boolean hasSources() {
    return !sources.isEmpty();
  }

  /** Whether it emptied the table, or may have begun to, and has not been undone. */
  public boolean hasTruncated(String table) {
    return command.equals(TRUNCATE) && outcome != Outcome.UNDONE && retracted.contains(table);
  }

  /** Sums the counts of all tables except secondary tables, which would count rows twice. */
  public Counts sumCounts() {
    return tables.entrySet().stream()
        .filter(e -> !isSecondaryTable(e.getKey()))
        .map(Map.Entry::getValue)
        .reduce(Counts.NONE, Counts::plus);
  }

  /** False for a user's table that has the name of a secondary table, and that a source names. */
  public boolean isSecondaryTable(String table) {
    return BuiltInTables.findByName(table).map(TableDefinition::sourceTable).isPresent()
        && sources.stream().noneMatch(source -> source.tables().contains(table));
  }

  public Counts getCounts(String table) {
    return tables.getOrDefault(table, Counts.NONE);
  }

  /** Unlike {@link #sumCounts}, it includes the rows of secondary tables. */
  public long countDeletedRows() {
    return tables.values().stream().mapToLong(Counts::deleted).sum();
  }

  /** Returns the deleted row count of each table in which it is not zero. */
  public Map<String, Long> countDeletedRowsByTable() {
    Map<String, Long> deleted = new TreeMap<>();
    tables.forEach((table, counts) -> deleted.put(table, counts.deleted()));
    deleted.values().removeIf(rowCount -> rowCount == 0);
    return deleted;
  }

  /**
   * Returns a copy with the outcome {@code UNDONE}, which covers no window and sets no watermark.
   */
  public WriteOperation toUndone() {
    return new WriteOperation(
        id,
        command,
        Outcome.UNDONE,
        startedAt,
        finishedAt,
        sources,
        List.of(),
        List.of(),
        tables,
        retracted,
        Map.of(),
        version,
        error);
  }

  /**
   * Returns a copy with the outcome {@code FAILED}, for an operation whose process has terminated.
   */
  public WriteOperation toInterrupted() {
    return new WriteOperation(
        id,
        command,
        Outcome.FAILED,
        startedAt,
        null,
        sources,
        windows,
        pendingSpans,
        tables,
        retracted,
        latestEvents,
        null,
        "Interrupted. Run it again to finish it.");
  }
}
