package dev.longview.service.erasure;

import dev.longview.common.Notice;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ResultBuilder;
import dev.longview.service.output.TableSink;
import dev.longview.service.subject.RejectionMatcher;
import dev.longview.service.subject.SubjectNotices;
import dev.longview.service.subject.Subjects;
import dev.longview.storage.metadata.IncompleteEvent;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.record.DeadLetter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes everything that one snapshot holds about one person. */
final class SubjectExport {
  /** No table name can contain a dot, or start with an underscore. */
  private static final String EARLIER_REVISIONS_SUFFIX = ".earlier";

  private static final String REJECTS_NAME = "_rejects";
  private static final String INCOMPLETE_EVENTS_NAME = "_incomplete_events";

  private final Snapshot snapshot;
  private final Subjects subjects;
  private final @Nullable UnaryOperator<Rows> decryption;
  private final List<DeadLetter> deadLetters = new ArrayList<>();
  private final Map<String, Long> rowCounts = new LinkedHashMap<>();
  private long omittedDeadLetterCount;

  /**
   * Prepares an export, and writes nothing.
   *
   * @param decryption decrypts and audits secure values; null to mask them
   */
  SubjectExport(Snapshot snapshot, Subjects subjects, @Nullable UnaryOperator<Rows> decryption) {
    this.snapshot = snapshot;
    this.subjects = subjects;
    this.decryption = decryption;
    RejectionMatcher matcher = new RejectionMatcher(subjects);
    RejectionMatcher.forEachDeadLetter(
        snapshot,
        (_, deadLetter) -> {
          if (matcher.isSubjectRow(deadLetter.rejection())) {
            deadLetters.add(deadLetter);
          } else if (!matcher.listMatches(deadLetter.rejection()).isEmpty()) {
            omittedDeadLetterCount++;
          }
        });
    deadLetters.sort(Comparator.comparing(DeadLetter::rejectedAt));
  }

  /** Writes every searched table, and each of the other sections that has a row. */
  void writeTo(TableSink sink) {
    for (TableDefinition table : subjects.rows().getTables()) {
      String condition = subjects.rows().buildCondition(table);
      writeRevisions(
          sink,
          table.name(),
          table,
          "(FROM %s WHERE %s)".formatted(Revisions.getCurrentTableName(table), condition),
          "");
      String pastRelation =
          "(FROM %s WHERE %s)".formatted(Revisions.getPastTableName(table), condition);
      if (snapshot.queryLong("SELECT count(*) FROM " + pastRelation) > 0) {
        writeRevisions(
            sink, table.name() + EARLIER_REVISIONS_SUFFIX, table, pastRelation, ", _offset");
      }
    }
    if (!deadLetters.isEmpty()) {
      Rows rows =
          Rows.from(deadLetters)
              .addColumn("rejected_at", DeadLetter::rejectedAt)
              .addColumn("table", deadLetter -> deadLetter.rejection().table())
              .addColumn("fields", deadLetter -> deadLetter.rejection().fields());
      rowCounts.put(REJECTS_NAME, sink.writeTable(REJECTS_NAME, rows));
    }
    writeIncompleteEvents(sink);
  }

  /** Returns the row count of each section that {@link #writeTo} has written. */
  Map<String, Long> getRowCounts() {
    return rowCounts;
  }

  void addWarnings(ResultBuilder result) {
    if (rowCounts.values().stream().allMatch(rowCount -> rowCount == 0)) {
      result.addNotice(Notice.warning("No table has a row for that key.", "Check its spelling."));
    }
    List<String> maskedTables =
        subjects.rows().getTables().stream()
            .filter(table -> decryption == null && table.hasSecureColumns())
            .map(TableDefinition::name)
            .filter(name ->
                rowCounts.getOrDefault(name, 0L) > 0
                    || rowCounts.containsKey(name + EARLIER_REVISIONS_SUFFIX))
            .toList();
    if (!maskedTables.isEmpty()) {
      result.addNotice(
          Notice.warning(
              "The secure columns of %s are masked.".formatted(String.join(", ", maskedTables)),
              "To include their values, add --reveal."));
    }
    if (omittedDeadLetterCount > 0) {
      result.addNotice(
          Notice.warning(
              "%,d malformed rejected rows mention the person, and are left out because they may contain other people's data."
                  .formatted(omittedDeadLetterCount),
              "Review them with `longview rejects`."));
    }
    long rawRecordCount =
        deadLetters.stream().filter(deadLetter -> deadLetter.rejection().raw() != null).count();
    if (rawRecordCount > 0) {
      result.addNotice(
          Notice.warning(
              "Rejected records of producers that are exported without their original text, which may contain other people's data: %,d."
                  .formatted(rawRecordCount),
              "Review the column _raw of `longview rejects`."));
    }
    SubjectNotices.warnOfRelatedKeys(subjects.relatedKeys(), result::addNotice);
    SubjectNotices.warnOfUnattributedRows(
        subjects.rows().countUnattributedRows(snapshot),
        SubjectNotices.REVIEW_REMEDY,
        result::addNotice);
    SubjectNotices.warnOfUnsearchableTables(snapshot, result::addNotice);
  }

  private void writeRevisions(
      TableSink sink,
      String name,
      TableDefinition table,
      String relation,
      String extraSortColumns) {
    ColumnMasking masking = decryption == null ? ColumnMasking.MASKED : ColumnMasking.STORED_TEXT;
    List<String> sortColumns =
        Stream.concat(Stream.ofNullable(table.eventTime()), table.primaryKey().stream()).toList();
    String sql =
        masking.buildSelect(table, relation)
            + " ORDER BY "
            + Sql.quoteIdentifiers(sortColumns)
            + extraSortColumns;
    UnaryOperator<Rows> transform =
        decryption != null && table.hasSecureColumns() ? decryption : UnaryOperator.identity();
    rowCounts.put(
        name,
        snapshot.query(sql, result -> sink.writeTable(name, transform.apply(Rows.of(result)))));
  }

  private void writeIncompleteEvents(TableSink sink) {
    List<IncompleteEvent> events =
        snapshot.getMetadataStore().getAll(MetadataTypes.INCOMPLETE_EVENT).stream()
            .filter(event -> subjects.hasRow(event.toRow()))
            .toList();
    if (!events.isEmpty()) {
      Rows rows =
          Rows.from(events)
              .addColumn("table", IncompleteEvent::table)
              .addColumn("fields", event -> event.toRow().toMap());
      rowCounts.put(INCOMPLETE_EVENTS_NAME, sink.writeTable(INCOMPLETE_EVENTS_NAME, rows));
    }
  }
}
